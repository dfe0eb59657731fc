add_custom_target(all_benchmarks)

# terracut_bench(NAME libraries...) builds NAME.cpp as build/bench/NAME.
function(terracut_bench name)
  add_executable(${name} ${name}.cpp)
  add_dependencies(all_benchmarks ${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

add_library(bench_program OBJECT program.cpp)
target_link_libraries(bench_program PUBLIC terracut::jobs Maxflow::Maxflow)
foreach(name calls expansion grid_cuts table_two)
  terracut_bench(${name} bench_program)
endforeach()
set(best_labels _ZN8terracut11best_labelsERKNS_5GraphERKNS_10PotentialsE)
target_compile_definitions(grid_cuts PRIVATE BEST_LABELS="${best_labels}")
target_link_options(grid_cuts PRIVATE LINKER:--wrap=${best_labels})

terracut_bench(sgbm_peer terracut::jobs TBB::tbb)

set(CMAKE_POLICY_DEFAULT_CMP0167 NEW) # CGAL then finds Boost by its own package file.
find_package(CGAL REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS iostreams serialization)
terracut_bench(cgal_peer terracut::io CGAL::CGAL Eigen3::Eigen TBB::tbb TBB::tbbmalloc Boost::iostreams Boost::serialization)
target_compile_definitions(cgal_peer PRIVATE CGAL_EIGEN3_ENABLED CGAL_LINKED_WITH_TBB CGAL_LINKED_WITH_BOOST_IOSTREAMS
                                             CGAL_LINKED_WITH_BOOST_SERIALIZATION)

# CGAL 5.5 has mistakes in templates that it never instantiates.
target_compile_options(cgal_peer PRIVATE -Wno-maybe-uninitialized -Wno-template-body)
