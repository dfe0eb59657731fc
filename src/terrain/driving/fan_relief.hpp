#pragma once

#include "terracut/terrain/ray_fan.hpp"

namespace terracut {

/// What is this far above the ground blocks the way even if it is not steep, as a table top does.
inline constexpr float kRaisedM = 0.15F;

/// A fan's echoes as points, with what their neighbours say of each.
class FanRelief {
 public:
  enum Shape : std::uint8_t {
    kSteep = 1,   ///< It rises or falls by more than a step, more steeply than the robot can drive.
    kRising = 2,  ///< With kSteep: it is the face of something.
    kStep = 4,    ///< The surfaces on either side of it do not meet.
    kWeak = 8,    ///< It is enough to keep ground from spreading, but not to be marked.
  };

  /// The fan must outlive it.
  FanRelief(const RayFan& fan, const DrivingLimits& limits);

  bool has_echo(int at) const { return fan_.inverse_depth[at] > 0; }
  const TerrainPoint& point(int at) const { return points_[at]; }
  std::uint8_t shape(int at) const { return shapes_[at]; }
  bool is_barrier(int at) const { return (shapes_[at] & (kSteep | kStep)) != 0; }
  bool is_weak(int at) const { return (shapes_[at] & kWeak) != 0; }
  /// Whether the surface through it is no steeper than the limit, with no allowance for noise.
  bool looks_level(int at) const;
  /// Of the upper edge of a step, where a mark belongs. 0 for any other ray.
  float edge_inverse_depth(int at) const { return (shapes_[at] & kStep) != 0 ? edge_inverse_depths_[at] : 0; }
  /// Of a step, at its edge.
  float step_size_m(int at) const { return step_sizes_[at]; }

  /// Standard deviations: of a ray's inverse depth, and of its point's height.
  float noise(int at) const { return noise_[at]; }
  float height_noise_m(int at) const;
  /// Whether a ray's echo is exact enough to overrule its appearance.
  bool is_telling(int at) const {
    // As a share of its range.
    constexpr float kTellingNoise = 0.04F;
    return noise_[at] < kTellingNoise * fan_.inverse_depth[at];
  }
  /// The lowest step that shows at a point: the robot's own limit, unless the noise is worse.
  float least_step_m(int at) const { return least_steps_[at]; }

 private:
  void measure_noise();
  void drop_specks();
  /// The rays with a shape that are joined to one. It notes them as seen.
  std::vector<int> patch_from(int start, std::vector<std::uint8_t>& seen) const;
  void find_steep(int column, int row);
  void find_mound(int column, int row);
  /// Along a column or a row, between the rays `reach` either side.
  void find_step(int column, int row, bool in_column, int reach);
  /// Takes the same rays, the change of inverse depth from ray to ray around them, and how much more it changes here.
  bool is_on_ramp(int column, int row, bool in_column, int reach, float usual_rate, float excess) const;

  const RayFan& fan_;
  DrivingLimits limits_;
  float rows_per_radian_, columns_per_radian_;
  std::vector<TerrainPoint> points_;
  std::vector<float> noise_, least_steps_;
  std::vector<std::uint8_t> shapes_;
  std::vector<float> step_sizes_, edge_inverse_depths_;
};

}  // namespace terracut
