#pragma once

#include "filter/columns.hpp"

namespace terracut {

/// What one meets first on walking from a place in each of eight directions: a wall up, a drop, or neither. From a roof
/// there are drops all round, from a bridge on two opposite sides, and from a terrace on one.
class Outlook {
 public:
  static constexpr int kFeatures = 7;

  /// Walks over the lowest of those points in each cell.
  Outlook(const Grid<PointColumn>& columns, std::span<const TerrainPoint> points);
  float* describe(const TerrainPoint& point, float* out) const;

 private:
  struct Sight {
    float rise_m = 0;  ///< 0 if there is no step within reach.
    float distance_m = HUGE_VALF;
    bool leaves_data = true;
  };

  void look(int direction, const Grid<float>& heights);

  Grid<std::array<Sight, 8>> sights_;
};

}  // namespace terracut
