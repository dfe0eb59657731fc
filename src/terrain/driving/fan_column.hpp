#pragma once

#include <cmath>

#include "terracut/terrain/ray_fan.hpp"

namespace terracut {

inline float range_of(const TerrainPoint& point) { return std::sqrt(point.x * point.x + point.y * point.y); }

/// The same point, moved away from the robot by a factor.
inline TerrainPoint stretched(const TerrainPoint& point, float factor) {
  return {point.x * factor, point.y * factor, point.z};
}

/// One column of a fan, as a strip of terrain that leads away from the robot. Sightings are drawn along it.
class FanColumn {
 public:
  FanColumn(const RayFan& fan, int column, std::vector<Sighting>& sightings)
      : fan_(fan), column_(column), spread_(std::hypot(fan.per_column.x, fan.per_column.y)), sightings_(sightings) {}

  TerrainPoint ray(float row) const { return fan_.ray(static_cast<float>(column_), row); }
  TerrainPoint point(float row, float depth) const { return fan_.point(static_cast<float>(column_), row, depth); }

  /// Where a ray meets a level, or at most at the edge of the map.
  std::optional<TerrainPoint> on_level(float level_m, float row) const;

  /// What lies past the edge of the map is left out.
  void add(Sighting::Kind kind, const TerrainPoint& from, const TerrainPoint& to, float size_m = 0, float noise_m = 0,
           float underside_m = 0);
  /// Adds the stretch of a level that a ray covers.
  void add_on_level(Sighting::Kind kind, float level_m, int row);

 private:
  const RayFan& fan_;
  int column_;
  float spread_;  ///< The strip's width, for each metre ahead.
  std::vector<Sighting>& sightings_;
};

}  // namespace terracut
