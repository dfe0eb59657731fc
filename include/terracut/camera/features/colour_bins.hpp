#pragma once

#include <opencv2/core/mat.hpp>

#include "terracut/learn/learner.hpp"

namespace terracut {

inline constexpr int kColourBins = 512;

/// For each pixel.
Features colour_bins(const cv::Mat3b& image);

/// The published features, with one node for each pixel: a node has its colour's bin, and an edge has the bins of
/// both its ends.
Scene colour_bin_scene(const cv::Mat3b& image);

/// The published network on those features, and the step that it takes on each frame of a run.
NetworkShape classic_shape(int classes);
StepOptions classic_online_step();

}  // namespace terracut
