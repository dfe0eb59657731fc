include(PlainLibrary)
find_plain_library(LASzip HEADER laszip/laszip_api.h LIBRARIES laszip)
