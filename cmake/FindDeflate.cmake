include(PlainLibrary)
find_plain_library(Deflate HEADER libdeflate.h LIBRARIES deflate)
