#pragma once

#include "terracut/cloud/ground.hpp"

namespace terracut {

/// What the ground filter says of each point, for a classifier to build on.
struct Levels {
  std::vector<PointKind> kinds;
  /// Above the lowest ground of each square metre, so that those points have exactly 0.
  std::vector<float> heights_m;

  static Levels of(const Cloud& cloud, const Progress& progress);
  /// By point number, for the cloud and for its context within a bucket.
  static Levels of(TiledCloud& cloud, const Progress& progress);

  bool empty() const { return kinds.empty(); }
  bool is_noise(std::size_t point) const {
    return kinds[point] == PointKind::kLowNoise || kinds[point] == PointKind::kHighNoise;
  }
  Levels select(std::span<const std::int64_t> points) const;
};

}  // namespace terracut
