#pragma once

#include "terracut/camera/sensor/working_image.hpp"

namespace terracut {

/// How many disparities to search, in fine pixels. `focal_px` and `baseline_m` are 0 if they are not known.
int disparities_for(int columns, double focal_px, double baseline_m);

/// By semi-global matching on the fine grid. 0 is no match.
cv::Mat1f match_stereo(const cv::Mat3b& left, const cv::Mat3b& right, int disparities);

/// A matcher draws its disparities towards whole pixels, which turns a plane into terraces. This evens them out, and
/// leaves jumps as they are.
cv::Mat1f smoothed(const cv::Mat1f& disparity);

/// The same, and then moved to where the two images agree best (Lucas and Kanade, 1981). They may be a whole number of
/// times the disparity's size.
cv::Mat1f refined(const cv::Mat1f& disparity, const cv::Mat1b& left, const cv::Mat1b& right);

}  // namespace terracut
