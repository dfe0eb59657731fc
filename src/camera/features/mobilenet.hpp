#pragma once

#include <opencv2/core/mat.hpp>
#include <span>
#include <vector>

namespace terracut {

/// In the order of the layers. Empty in a build that could not get them.
std::span<const float> mobilenet_weights();
inline bool has_mobilenet() { return !mobilenet_weights().empty(); }

/// One output of the pretrained network. Cell (x, y) is centred on pixel (x, y) times the stride.
struct MobilenetOutput {
  int stride;
  cv::Mat cells;  ///< Floats, with each channel scaled to about unit size.
};

/// The outputs at strides 4, 8 and 16, on the calling thread. Throws MissingLibrary in a build without the weights.
std::vector<MobilenetOutput> run_mobilenet(const cv::Mat3b& image);

}  // namespace terracut
