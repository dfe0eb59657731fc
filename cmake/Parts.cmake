# terracut_part(NAME [USES parts...] [PUBLIC libraries...] [PRIVATE libraries...])
#
# Builds src/NAME as terracut::NAME. Each part gets an include folder that holds its own headers alone,
# so including a part that it does not use fails to compile.
function(terracut_part name)
  cmake_parse_arguments(PART "" "" "USES;PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  add_library(terracut_${name} STATIC ${sources})
  add_library(terracut::${name} ALIAS terracut_${name})

  set(headers ${PROJECT_BINARY_DIR}/parts/${name}/include)
  file(MAKE_DIRECTORY ${headers}/terracut)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/terracut/${name} ${headers}/terracut/${name} SYMBOLIC)
  target_include_directories(terracut_${name} PUBLIC $<BUILD_INTERFACE:${headers}> PRIVATE ${PROJECT_SOURCE_DIR}/src/${name})
  target_compile_features(terracut_${name} PUBLIC cxx_std_23)
  set_target_properties(terracut_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY terracut_parts terracut_${name})

  list(TRANSFORM PART_USES PREPEND terracut::)
  target_link_libraries(terracut_${name} PUBLIC ${PART_USES} ${PART_PUBLIC} PRIVATE ${PART_PRIVATE})
endfunction()

# Links a library that may be missing, and defines TERRACUT_HAS_<PACKAGE> where it is there.
function(terracut_optional part package library)
  if(${package}_FOUND)
    string(TOUPPER ${package} macro)
    target_link_libraries(terracut_${part} PRIVATE ${library})
    target_compile_definitions(terracut_${part} PUBLIC TERRACUT_HAS_${macro})
  else()
    message(WARNING "${package} was not found, so terracut is built without it. See scripts/setup.")
  endif()
endfunction()

# What set-up took from conda-forge lies in the checkout, which may be deleted. So copies are installed in `folder`,
# which is at `from_target` as seen from the installed target.
function(terracut_install_optional target folder from_target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${from_target}" INSTALL_RPATH_USE_LINK_PATH ON)
  foreach(library libosqp.so libqdldl.so)
    if(EXISTS ${optional_prefix}/lib/${library})
      file(REAL_PATH ${optional_prefix}/lib/${library} real)
      install(FILES ${real} DESTINATION ${folder} RENAME ${library})
    endif()
  endforeach()
endfunction()
