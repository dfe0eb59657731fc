find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE terracut::cli)
# Python may have loaded a libstdc++ that is older than the compiler's, and a wheel may not ask for a newer one.
target_link_options(_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:-static-libstdc++ LINKER:--exclude-libs,ALL>)

if(NOT SKBUILD)
  # build/python is then a package that can be imported as it is.
  set(package ${CMAKE_CURRENT_BINARY_DIR}/terracut)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/terracut terracut/*.*)
  foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/terracut/${module} ${package}/${module} SYMBOLIC)
  endforeach()
  return()
endif()

install(TARGETS _core LIBRARY DESTINATION terracut)
# nanobind and its hash map are compiled into the extension.
# The map's licence comes only as the comment that opens its header.
file(READ ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h robin_map)
string(FIND "${robin_map}" "*/" notice_end)
string(SUBSTRING "${robin_map}" 0 ${notice_end} notice)
file(WRITE ${SKBUILD_METADATA_DIR}/licenses/robin_map/LICENSE "${notice}")
file(GLOB nanobind_licence ${nanobind_DIR}/../../nanobind-*.dist-info/LICENSE ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_licence} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/nanobind)
terracut_install_optional(_core terracut .)
