#pragma once

#include "features/texture.hpp"
#include "student/student.hpp"

namespace terracut {

/// What a self-taught model sees at each node: how far to the side it would be if it were ground, and then its colour
/// and texture at each scale. The row is no feature, since all that is taught in distant rows is obstacle.
class GroundFeatures {
 public:
  static constexpr int kLevels = 5;
  /// Ours. Those of the user follow them.
  static constexpr int kDimension = 1 + kLevels * TexturePyramid::kChannels;

  /// With a `shrink` above 1 the image is first made that many times smaller, to look as it would from further away.
  GroundFeatures(const WorkingImage& image, const GroundFix& ground, int shrink, bool with_position);

  int dimension() const { return kDimension + (users_.empty() ? 0 : users_.channels()); }
  cv::Size size() const { return texture_.size(); }
  /// How far a node's ray points below the horizon, as drop over distance.
  float descent(cv::Point node) const { return -ray(node)[2] / ray(node)[0]; }
  /// Whether a node reaches the horizon. From there up, only range can show something to be ground.
  bool in_the_sky(cv::Point node) const;
  /// The rows that are not all sky.
  cv::Rect below_the_sky() const;

  void describe(cv::Point node, float* out) const;
  Scene scene_of(cv::Rect nodes) const;

  /// Changes one node's features as another place, light or distance might.
  static void vary(float* features, bool obstacle, Random& random);

 private:
  cv::Vec3f ray(cv::Point node) const;

  TexturePyramid texture_;
  GroundSurface plane_;
  float position_gain_;
  cv::Mat users_;
  int shrink_;
};

}  // namespace terracut
