#pragma once

#include "terracut/camera/ground_map.hpp"

namespace terracut {

/// Colours are BGR. Code 0 is grey, 1 is green and 2 is red, which suits ground and obstacle.
cv::Vec3b mask_colour(int code);
/// Muted, and distinct for neighbouring codes. Suits the classes of a cloud.
cv::Vec3b class_colour(int code);

/// The image, tinted by its mask's colours. Unknown pixels are left as they are.
cv::Mat3b overlay(const cv::Mat& image, const cv::Mat1b& mask);

/// The same for a camera's result. What was measured is tinted apart from what was inferred, and the sky is left alone.
cv::Mat3b overlay(const cv::Mat& image, const Segmentation& result);
/// The colours of that overlay, and of a map.
std::vector<std::pair<std::string, cv::Vec3b>> frame_legend();

/// The same where the result is right. Wrongly called ground (code 1) is cyan, and any other error is dark blue.
cv::Mat3b error_overlay(const cv::Mat& image, const cv::Mat1b& truth, const cv::Mat1b& result);

/// A picture, with a map to its right in which forward is up. It shows the nearer half of the map.
cv::Mat3b beside_map(const cv::Mat3b& picture, const GroundMap& map);

}  // namespace terracut
