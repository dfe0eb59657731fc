# Debian ships OpenCV's own CMake files only with every module, and we need three. flann comes with calib3d's header.
include(PlainLibrary)
find_plain_library(OpenCVParts HEADER opencv2/calib3d.hpp SUFFIXES opencv4
                   LIBRARIES opencv_calib3d opencv_flann opencv_imgproc opencv_core)
