#pragma once

#include "student/student.hpp"
#include "terracut/camera/teacher/ground_surface.hpp"

namespace terracut {

inline constexpr Label kGroundLabel = 0;
inline constexpr Label kObstacleLabel = 1;

/// A view's nodes at one size, with their features, their truth, and their place against the horizon.
/// The view must outlive it.
class ScaledView {
 public:
  enum class Scale { kAsSeen = 1, kFromAfar = 2 };

  ScaledView(const View& view, const GroundFix& ground, Scale scale);

  cv::Size size() const { return truth_.size(); }
  int dimension() const { return appearance_.dimension + (users_.empty() ? 0 : users_.channels()); }
  /// Whether a node reaches the horizon. From there up, only range can show something to be ground.
  bool in_the_sky(cv::Point node) const;
  /// The rows that are not all sky.
  cv::Rect below_the_sky() const;

  Label truth(cv::Point node) const { return truth_(node); }
  /// The same, except that what is well above the horizon is an obstacle, though it has no range.
  Label truth_or_sky(cv::Point node) const;

  void describe(cv::Point node, float* out) const;
  /// The part below the sky.
  Example as_example() const;
  /// Adds as many random nodes of one class as of the other, favouring those that say most about the distance.
  void draw_nodes(Random& random, Example& drawn) const;

 private:
  cv::Vec3f ray(cv::Point node) const;
  /// How far a node's ray points below the horizon, as drop over distance.
  float descent(cv::Point node) const { return -ray(node)[2] / ray(node)[0]; }
  /// The node of the whole view that lies in the middle of one of these.
  cv::Point whole_node(cv::Point node) const;

  const Appearance& appearance_;
  /// It stands in for the nearest rows, if those were left out.
  const Appearance* from_afar_;
  int shrink_;
  cv::Size whole_size_;
  GroundSurface plane_;
  cv::Mat users_;
  cv::Mat1b truth_;
};

}  // namespace terracut
