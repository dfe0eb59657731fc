#pragma once

#include "driving/fan_column.hpp"
#include "driving/fan_relief.hpp"

namespace terracut {

/// Infers what one column holds past the measured ground: more ground as far as it looks so, and then an obstacle.
class FarView {
 public:
  /// Marks what parallax has placed in the column, up to `clearance_m` high.
  FarView(const RayFan& fan, const FanRelief& relief, int column, float clearance_m, FanColumn& strip);

  /// Takes the next ray outwards. Returns false once the ground has ended.
  bool pass(int row, const TerrainPoint& last_ground);

 private:
  /// Echoes that are each too noisy to show a drop may still do so together.
  bool echoes_lie_lower(int row, const TerrainPoint& last_ground) const;
  float rows_below_horizon(int row) const;
  bool looks_clear_beyond(int row) const;
  void infer_ground(int row, float level_m);
  void place_foot(int row, const TerrainPoint& last_ground);
  /// How far ahead parallax puts the obstacle that has its foot at a row.
  std::optional<float> triangulated_foot_m(int row) const;
  void extend_ground_to(float ahead_m, float foot_row, const TerrainPoint& last_ground);
  /// The mean of the echoes just above a foot, each of which is too noisy to be marked alone.
  std::optional<TerrainPoint> pooled_echo_above(int row) const;

  const RayFan& fan_;
  const FanRelief& relief_;
  int column_;
  FanColumn& strip_;
  float nearest_triangulated_m_ = HUGE_VALF;
  TerrainPoint inferred_end_{0, 0, 0};
  int unsure_rays_ = 0;
};

}  // namespace terracut
