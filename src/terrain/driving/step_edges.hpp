#pragma once

#include <span>

#include "driving/fan_column.hpp"
#include "driving/fan_relief.hpp"

namespace terracut {

/// Decides which of the steps in one column are marked, and where their edges lie.
class StepEdges {
 public:
  /// An edge is marked only if ground that the robot can reach lies within this many rays of it.
  static constexpr int kNeighbourhood = 6;

  StepEdges(const RayFan& fan, const FanRelief& relief, std::span<const std::uint8_t> reached, float step_m, int column,
            const FanColumn& strip)
      : fan_(fan), relief_(relief), reached_(reached), step_m_(step_m), column_(column), strip_(strip) {}

  /// Takes the column's measured ground, outwards.
  void pass_ground(const TerrainPoint& point);

  bool is_to_mark(int at, int row) const;
  float depth_of(int at, int row, const TerrainPoint& last_ground) const;

 private:
  float unblurred_depth(float measured, int at, int row, const TerrainPoint& last_ground) const;
  bool is_small_dip(int at, int row) const;
  bool parts_two_levels(int at, float least_apart_m) const;
  bool borders_reach(int at, int row) const;

  const RayFan& fan_;
  const FanRelief& relief_;
  std::span<const std::uint8_t> reached_;
  float step_m_;
  int column_;
  const FanColumn& strip_;
  float recent_level_m_ = 0;
};

}  // namespace terracut
