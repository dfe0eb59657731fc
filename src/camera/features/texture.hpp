#pragma once

#include <functional>
#include <opencv2/core/mat.hpp>

#include "terracut/network/network.hpp"

namespace terracut {

/// Colour and texture around each node, at scales that double. All of it comes from logarithms of the image, so a
/// shadow or a change of exposure moves brightness alone.
class TexturePyramid {
 public:
  /// After the colours come kinds of contrast: between pixels, and then at about the level's own scale.
  enum Channel { kBrightness, kRedness, kBlueness, kAcross, kDown, kSpots, kBroadAcross, kBroadDown, kChannels };
  /// One bin for each direction and degree of contrast.
  static constexpr int kEdgeFeatures = 12;
  using Values = cv::Vec<float, kChannels>;

  /// Takes a fine image with even sides. There is one node for each 2x2 pixels.
  TexturePyramid(const cv::Mat3b& fine, int levels);

  cv::Size size() const { return levels_[0].size(); }
  /// Writes kChannels values, each of about unit size, and returns their end. The node may be outside the image.
  float* sample(int level, cv::Point node, float* out) const;

  /// The grid of some nodes, each with the `dimension` features that `describe` writes.
  Scene scene_of(cv::Rect nodes, int dimension, const std::function<void(cv::Point, float*)>& describe) const;

  Features edge_features(cv::Rect nodes) const;

 private:
  std::vector<cv::Mat_<Values>> levels_;
};

}  // namespace terracut
