add_executable(fuzz fuzz.cpp)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src/io)
target_link_libraries(fuzz PRIVATE terracut::io ZLIB::ZLIB)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
# Only the fuzz preset can link it. Elsewhere it is listed for the linter.
set_target_properties(fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
