# PROJ is loaded when a coordinate system is first read, so this finds its header and the file to load, and no target.
include(FindPackageHandleStandardArgs)
find_path(PROJ_INCLUDE_DIR proj.h)
find_library(PROJ_LIBRARY proj)
find_package_handle_standard_args(PROJ REQUIRED_VARS PROJ_LIBRARY PROJ_INCLUDE_DIR)
if(PROJ_FOUND)
  # The name with the major version alone outlives upgrades of the library, and needs no development package.
  file(REAL_PATH ${PROJ_LIBRARY} PROJ_RUNTIME_LIBRARY)
  string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" PROJ_RUNTIME_LIBRARY ${PROJ_RUNTIME_LIBRARY})
endif()
