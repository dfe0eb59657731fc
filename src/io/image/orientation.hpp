#pragma once

#include <opencv2/core/mat.hpp>
#include <string_view>

namespace terracut {

/// EXIF's and TIFF's number, from 1 to 8, for an image that is stored as it is shown.
inline constexpr int kUpright = 1;

/// Empty if it has none.
std::string_view jpeg_exif(std::string_view jpeg);

/// From EXIF data, which starts as a TIFF does. kUpright if it states none, or is damaged.
int orientation_in_exif(std::string_view exif);

/// The image as a viewer shows it.
cv::Mat turned_upright(const cv::Mat& stored, int orientation);

}  // namespace terracut
