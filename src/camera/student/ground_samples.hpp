#pragma once

#include "features/ground_features.hpp"

namespace terracut {

inline constexpr Label kGroundLabel = 0;
inline constexpr Label kObstacleLabel = 1;

/// A view at one size.
struct ScaledView {
  GroundFeatures features;
  cv::Mat1b truth;  ///< A Label for each node.

  ScaledView(const View& view, const GroundFix& ground, int shrink, const SegmenterOptions& options);

  /// The truth of a node. With `above_horizon`, what is well above the horizon is an obstacle, though it has no range.
  Label lesson_at(cv::Point node, bool above_horizon) const;
  /// The part below the sky.
  Example as_example() const;
  /// Adds as many random nodes of one class as of the other, favouring those that say most about the distance.

  void draw_nodes(bool above_horizon, Random& random, Example& drawn) const;
};

}  // namespace terracut
