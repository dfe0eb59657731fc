#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "terracut/terrain/point.hpp"

namespace terracut {

/// For each point of a sweep.
struct SweepGround {
  std::vector<std::uint8_t> ground;  ///< 1 for ground. Kerbs and short grass count as ground.
  /// Above the ground, and negative below it. NaN for a point that is not finite, and if no ground was found.
  std::vector<float> height_m;
};

/// Finds the ground in one sweep of a lidar that is at the origin, with z within 25 degrees of up. The points may come
/// in any order, from any number of beams, and the sensor's height need not be known. It runs on the calling thread.
///
/// A plane is fitted to the nearby ground. From there the ground is followed outwards on a polar grid, across small
/// steps and gentle slopes. Points that have others straight above them are the feet of obstacles.
SweepGround find_sweep_ground(std::span<const TerrainPoint> points);

/// Twice what a lidar of 128 beams gives.
inline constexpr std::size_t kMostSweepPoints = 600'000;

/// Whether the points look like one sweep from the origin: they crowd around it, mostly lower, and thin out with range.
bool looks_like_sweep(std::span<const TerrainPoint> points);

}  // namespace terracut
