include(PlainLibrary)
find_plain_library(LASzip HEADER laszip/laszip_api.h LIBRARIES laszip)
if(LASzip_FOUND)
  # From 3.5 on, its header includes another without the folder's name.
  target_include_directories(LASzip::LASzip INTERFACE ${LASzip_INCLUDE_DIR}/laszip)
endif()
