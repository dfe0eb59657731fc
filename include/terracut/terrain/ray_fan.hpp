#pragma once

#include <optional>
#include <vector>

#include "terracut/terrain/elevation_map.hpp"

namespace terracut {

/// What a robot can drive over and under.
struct DrivingLimits {
  float step_m;
  float slope;  ///< Rise over run.
  float clearance_m;
};

/// z = height + per_x * x + per_y * y.
struct HeightPlane {
  float height_m = 0;
  float per_x = 0;
  float per_y = 0;

  float at(const TerrainPoint& point) const { return height_m + per_x * point.x + per_y * point.y; }
};

/// The rays of one look, in columns from left to right and rows from the top down. They start above the origin, in the
/// frame of the ground that the robot stands on: x forward, y left and z up.
///
/// Range is kept as inverse depth. That is linear in row and column on any plane, and a stereo or depth camera's noise
/// in it is about the same at every range.
struct RayFan {
  enum Echo : std::uint8_t {
    kNone,  ///< That says nothing, as beyond the sensor's range.
    kMeasured,
    kSuspect,   ///< Measured, and taken for an obstacle by a rougher test.
    kUpright,   ///< Measured, and known to be an obstacle.
    kVoid,      ///< There is none, although ground here would have given one.
    kTooClose,  ///< Something is nearer than the sensor can measure.
  };
  /// What appearance says, where it is confident.
  enum Look : std::uint8_t { kUnsure, kLooksLikeGround, kLooksLikeObstacle };

  /// Range is good where its noise is under this share of it.
  static constexpr float kGoodRangeNoise = 0.03F;

  int columns = 0;
  int rows = 0;
  float height_m = 0;
  /// A ray's direction, scaled to a depth of 1, is first + column * per_column + row * per_row.
  TerrainPoint first, per_column, per_row;

  std::vector<float> inverse_depth;  ///< Row by row. 0 where there is no echo.
  std::vector<Echo> echoes;
  std::vector<Look> looks;
  /// Empty, or the inverse depth of obstacles by the camera's own motion, with 0 for none.
  std::vector<float> triangulated;
  /// The least standard deviation of inverse depth that the sensor is trusted with.
  float least_noise = 0;
  /// Whether it gives patches of wrong range, as stereo matchers do. A mark then needs more evidence.
  bool makes_blunders = false;
  /// Whether a jump in range is never spread over more than a few rays, as it is between a lidar's beams.
  bool has_sharp_edges = false;
  /// By how many rows appearance may misplace the foot of an obstacle.
  int foot_doubt_rows = 0;

  /// What is level by gravity, if that is not this frame's own plane.
  HeightPlane level;
  /// How far the nearest ground may lie from z = 0, and still be the robot's own. Nothing if the frame is only a guess.
  std::optional<float> own_level_within_m;
  /// A ramp that starts between the robot and the nearest ground in view.
  std::optional<HeightPlane> ramp;
  /// No sighting reaches further ahead than this.
  float farthest_m = 0;

  int index(int column, int row) const { return row * columns + column; }
  TerrainPoint ray(float column, float row) const {
    return {first.x + column * per_column.x + row * per_row.x, first.y + column * per_column.y + row * per_row.y,
            first.z + column * per_column.z + row * per_row.z};
  }
  TerrainPoint point(float column, float row, float depth) const {
    const TerrainPoint direction = ray(column, row);
    return {depth * direction.x, depth * direction.y, height_m + depth * direction.z};
  }
};

/// Where the robot can and cannot go, by one look.
///
/// Steps and steep slopes are found between neighbouring rays. Ground is then followed outwards from the robot's own
/// level, up to them. Past the last echo, appearance carries it on to the foot of the first obstacle.
std::vector<Sighting> survey_fan(const RayFan& fan, const DrivingLimits& limits);

}  // namespace terracut
