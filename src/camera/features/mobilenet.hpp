#pragma once

#include <opencv2/core/mat.hpp>
#include <vector>

namespace terracut {

/// False in a build that could not get the weights.
bool has_mobilenet();

/// One output of the pretrained network. Cell (x, y) is centred on pixel (x, y) times the stride.
struct MobilenetOutput {
  int stride;
  cv::Mat cells;  ///< Floats, with each channel scaled to about unit size.
};

/// The outputs at strides 4, 8 and 16, on the calling thread. Throws MissingLibrary in a build without the weights.
std::vector<MobilenetOutput> run_mobilenet(const cv::Mat3b& image);

}  // namespace terracut
