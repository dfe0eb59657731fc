include(PlainLibrary)
find_plain_library(TurboJPEG HEADER turbojpeg.h LIBRARIES turbojpeg)
