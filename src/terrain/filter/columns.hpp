#pragma once

#include <cmath>

#include "terracut/terrain/grid.hpp"
#include "terracut/terrain/ground_filter.hpp"

namespace terracut {

/// What the filter keeps of the points in one square metre.
struct PointColumn {
  /// Enough for the lowest true point to be among them, where some are strays.
  static constexpr std::size_t kKept = 4;

  std::array<TerrainPoint, kKept> lowest{};  ///< From the bottom up.
  std::uint32_t count = 0;
  float top = -HUGE_VALF;

  std::span<const TerrainPoint> kept() const { return {lowest.data(), std::min<std::size_t>(count, kKept)}; }
  void add(const TerrainPoint& point);
};

struct Columns {
  Grid<PointColumn> grid;
  /// Heights at or beyond these stand for "no data", such as -9999. Such points are in no column.
  float no_data_low = -HUGE_VALF;
  float no_data_high = HUGE_VALF;

  static Columns of(const TerrainTile& tile, const Progress& progress);
  bool is_data(const TerrainPoint& point) const { return point.z > no_data_low && point.z < no_data_high; }
};

/// The points that might be the lowest ground in their columns, in the columns' order.
struct Candidates {
  std::vector<TerrainPoint> points;
  /// 1 for one that lies well below nearly all around it. It may be noise or a glimpse of ground through a canopy, so
  /// it is judged, but not judged by, and the next point up is a candidate too.
  std::vector<std::uint8_t> lone;

  static Candidates of(const Grid<PointColumn>& columns);
  int size() const { return static_cast<int>(points.size()); }
};

/// The cell of a grid of `side_m` that holds a point.
template <class AnyGrid>
auto& cell_at(AnyGrid& grid, const TerrainPoint& point, int side_m = 1) {
  return grid.at(static_cast<int>(point.x) / side_m, static_cast<int>(point.y) / side_m);
}

/// A grid of `side_m` that covers the columns.
template <class Value>
Grid<Value> grid_over(const Grid<PointColumn>& columns, int side_m, const Value& value = {}) {
  return {(columns.width + side_m - 1) / side_m, (columns.height + side_m - 1) / side_m, value};
}

inline float squared_distance(const TerrainPoint& a, const TerrainPoint& b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

}  // namespace terracut
