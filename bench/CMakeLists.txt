add_custom_target(all_benchmarks)

# terracut_bench(NAME libraries...) builds NAME.cpp as build/bench/NAME.
function(terracut_bench name)
  add_executable(${name} ${name}.cpp)
  add_dependencies(all_benchmarks ${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

terracut_bench(grid_cuts terracut::jobs Maxflow::Maxflow TBB::tbb)
terracut_bench(sgbm_peer terracut::jobs TBB::tbb)

find_package(CGAL REQUIRED)
find_package(Boost REQUIRED COMPONENTS iostreams serialization)
terracut_bench(cgal_peer terracut::io CGAL::CGAL Eigen3::Eigen TBB::tbb TBB::tbbmalloc Boost::iostreams Boost::serialization)
target_compile_definitions(cgal_peer PRIVATE CGAL_EIGEN3_ENABLED CGAL_LINKED_WITH_TBB CGAL_LINKED_WITH_BOOST_IOSTREAMS
                                             CGAL_LINKED_WITH_BOOST_SERIALIZATION)

target_compile_options(cgal_peer PRIVATE -Wno-maybe-uninitialized)
