include(PlainLibrary)
find_plain_library(XNNPACK HEADER xnnpack.h LIBRARIES XNNPACK)
