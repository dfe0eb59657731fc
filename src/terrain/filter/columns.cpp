#include "filter/columns.hpp"

#include <tuple>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// Ties are broken by position, so that the points' order does not matter.
bool is_lower(const TerrainPoint& a, const TerrainPoint& b) {
  return std::tie(a.z, a.x, a.y) < std::tie(b.z, b.x, b.y);
}

/// The two least distinct values among many.
struct LeastTwo {
  float least = HUGE_VALF;
  float second = HUGE_VALF;

  void add(float value) {
    if (value >= second || value == least) return;
    second = std::max(value, least);
    least = std::min(value, least);
  }
  /// No terrain has one exact height this far from all others.
  bool stands_apart() const {
    constexpr float kGapM = 100;
    return second < HUGE_VALF && second - least > kGapM;
  }
};

/// Whether enough other points lie about as low, within one of several distances.
bool has_company(const Grid<PointColumn>& columns, const TerrainPoint& point) {
  constexpr float kToleranceM = 0.5F;
  constexpr float kSlope = 0.3F;
  /// Twice the share of strays in a badly noisy cloud, so that they do not vouch for each other.
  constexpr float kLeastShare = 0.002F;
  constexpr float kLeastOthers = 2;
  for (const int radius : {1, 3, 8}) {
    float points = 0;
    float kept = 0;
    float others = -1;
    columns.around(
        static_cast<int>(point.x), static_cast<int>(point.y), radius, [&](const PointColumn& column, int, int) {
          points += static_cast<float>(column.count);
          kept += static_cast<float>(column.kept().size());
          for (const TerrainPoint& other : column.kept()) {
            const float excess = other.z - point.z - kToleranceM;
            others += excess < 0 || excess * excess < kSlope * kSlope * squared_distance(point, other) ? 1 : 0;
          }
        });
    if (others >= kLeastOthers + std::floor(std::min(kLeastShare * points + 0.7F, kept / 3))) return true;
  }
  return false;
}

/// Whether a column is a hard, level surface, such as a street or a roof, well above a point.
bool is_paved_above(const Grid<PointColumn>& columns, int x, int y, const TerrainPoint& point) {
  constexpr float kAboveM = 3;
  constexpr float kLevelM = 0.3F;
  const PointColumn& column = columns.at(x, y);
  if (column.count == 0 || column.lowest[0].z < point.z + kAboveM || column.top > column.lowest[0].z + kLevelM)
    return false;
  // The next column or the one after agrees, since in a sparse scan a lone leaf fills a column too.
  for (int next = x + 1; next < std::min(x + 3, columns.width); ++next) {
    if (columns.at(next, y).count > 0) return std::abs(columns.at(next, y).lowest[0].z - column.top) < kLevelM;
  }
  return false;
}

/// Whether a point is one of a cluster that lies beneath a paved surface, as reflections from a glass front do.
bool is_under_paving(const Grid<PointColumn>& columns, const TerrainPoint& point) {
  constexpr int kNearM = 2;
  constexpr int kWideM = 8;
  constexpr float kBesideM = 1.5F;
  constexpr int kPavedForEach = 2;
  const int x = static_cast<int>(point.x);
  const int y = static_cast<int>(point.y);
  int paved = 0;
  columns.around(x, y, kNearM, [&](const PointColumn&, int column, int row) {
    paved += is_paved_above(columns, column, row, point);
  });
  if (paved == 0) return false;
  int beside = 0;
  paved = 0;
  columns.around(x, y, kWideM, [&](const PointColumn& other, int column, int row) {
    paved += is_paved_above(columns, column, row, point);
    beside += other.count > 0 && other.lowest[0].z < point.z + kBesideM;
  });
  return paved > kPavedForEach * beside;
}

}  // namespace

void PointColumn::add(const TerrainPoint& point) {
  top = std::max(top, point.z);
  std::size_t place = kept().size();
  ++count;
  for (; place > 0 && is_lower(point, lowest[place - 1]); --place) {
    if (place < kKept) lowest[place] = lowest[place - 1];
  }
  if (place < kKept) lowest[place] = point;
}

Columns Columns::of(const TerrainTile& tile, const Progress& progress) {
  require(std::min(tile.width_m, tile.height_m) > 0 && std::max(tile.width_m, tile.height_m) <= Triangulation::kExtentM,
          "a tile may be up to {} m wide", Triangulation::kExtentM);
  Columns columns;
  LeastTwo lows;
  LeastTwo highs;
  const auto fill = [&] {
    columns.grid = {tile.width_m, tile.height_m};
    tile.for_each_part([&](std::span<const TerrainPoint> part) {
      progress.check();
      for (const TerrainPoint& point : part) {
        if (!(point.x >= 0 && point.x < tile.width_m && point.y >= 0 && point.y < tile.height_m &&
              std::isfinite(point.z)))
          throw ArgumentError("a point lies outside its tile");
        lows.add(point.z);
        highs.add(-point.z);
        if (columns.is_data(point)) cell_at(columns.grid, point).add(point);
      }
    });
  };
  fill();
  // With just two heights, either could be the data. No-data values are more often the low one.
  if (lows.stands_apart()) columns.no_data_low = lows.least;
  if (highs.stands_apart() && lows.second < -highs.least) columns.no_data_high = -highs.least;
  if (lows.stands_apart() || highs.stands_apart()) fill();
  return columns;
}

Candidates Candidates::of(const Grid<PointColumn>& columns) {
  Candidates candidates;
  for (const PointColumn& column : columns.values) {
    for (const TerrainPoint& point : column.kept()) {
      candidates.points.push_back(point);
      candidates.lone.push_back(!has_company(columns, point) || is_under_paving(columns, point));
      if (candidates.lone.back() == 0) break;
    }
  }
  return candidates;
}

}  // namespace terracut
