find_package(GTest REQUIRED)
find_package(dlib REQUIRED)
include(GoogleTest)
add_custom_target(all_tests)

# terracut_tests(FOLDER libraries...) builds one test program from the sources in FOLDER.
function(terracut_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE GTest::gtest_main GTest::gmock ${ARGN})
  target_include_directories(test_${folder} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(test_${folder} PRIVATE -O1)
  target_compile_definitions(test_${folder} PRIVATE TERRACUT_SOURCE="${PROJECT_SOURCE_DIR}")
  set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(all_tests test_${folder})
  gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST)
endfunction()

terracut_tests(cut terracut::cut hwy::hwy Maxflow::Maxflow)
terracut_tests(network terracut::network hwy::hwy)
terracut_tests(learn terracut::learn TBB::tbb dlib::dlib)
terracut_tests(camera terracut::jobs hwy::hwy Maxflow::Maxflow TBB::tbb)
terracut_tests(cloud terracut::jobs Eigen3::Eigen TBB::tbb)
target_include_directories(test_cloud PRIVATE ${PROJECT_SOURCE_DIR}/src/cloud)

# The command is tested as users meet it, and its files are read back by libraries that share no code with it.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME command COMMAND Python3::Interpreter -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/command)
set_tests_properties(command PROPERTIES ENVIRONMENT "TERRACUT=$<TARGET_FILE:terracut_program>;PYTHONDONTWRITEBYTECODE=1")
