#pragma once

/// A user's own features for each pixel, such as those of a pretrained network.

#include "terracut/camera/sensor/rectifier.hpp"
#include "terracut/camera/sensor/working_image.hpp"

namespace terracut {

/// Takes features that cover a raw image of that size. All of these pass empty ones through.
cv::Mat features_at_nodes(const cv::Mat& features, cv::Size raw, const WorkingImage& image, const Rectifier* rectifier);

Standardiser fit_features(const cv::Mat& features);
/// These throw InputError unless there are as many channels as were fitted.
void check_features(const Standardiser& fitted, const cv::Mat& features);
cv::Mat standard_features(const Standardiser& fitted, const cv::Mat& features);

}  // namespace terracut
