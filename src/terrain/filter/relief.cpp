#include "filter/relief.hpp"

#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <optional>

#include "filter/outlook.hpp"
#include "filter/support.hpp"
#include "terracut/terrain/morphology.hpp"

namespace terracut {
namespace {

/// Half the side of each square that the floor is opened with. An opening removes what is narrower than its square.
constexpr std::array kOpeningRadiiM = {1, 2, 4, 8, 16, 32, 64};
/// Up to this radius there is a second opening, whose squares may hang over the edge of the data. That one keeps a
/// slope that rises to the edge, but also a roof that the edge cuts.
constexpr int kOverhangM = 16;
constexpr std::array kClosingRadiiM = {1, 3, 8};
constexpr std::array kPlaneCellsM = {2, 4, 8, 16};
constexpr std::array<Smoothness, 2> kSmoothnesses = {{{0.15F, 0.2F}, {0.3F, 0.7F}}};

/// One feature of all candidates.
using Measure = std::vector<float>;

/// The heights of the candidates that are not lone, with kOverhangM of empty cells around.
class Floor {
 public:
  Floor(const Grid<PointColumn>& columns, const Candidates& candidates)
      : candidates_(candidates), heights_(columns.width + 2 * kOverhangM, columns.height + 2 * kOverhangM, HUGE_VALF) {
    for (int at = 0; at < candidates.size(); ++at) {
      const TerrainPoint& point = candidates.points[at];
      cells_.push_back((static_cast<int>(point.y) + kOverhangM) * heights_.width + static_cast<int>(point.x) +
                       kOverhangM);
      if (candidates.lone[at] == 0) heights_.values[cells_.back()] = point.z;
    }
  }

  /// Heights above closings, erosions and openings. The widest opening comes last.
  std::vector<Measure> measure() const {
    constexpr int kNearDataM = 2;
    std::vector<Measure> measures;
    for (const int radius : kClosingRadiiM) {
      Grid<float> closed = heights_;
      std::ranges::replace(closed.values, HUGE_VALF, -HUGE_VALF);
      dilate(closed, radius);
      std::ranges::replace(closed.values, -HUGE_VALF, HUGE_VALF);
      erode(closed, radius);
      measures.push_back(heights_above(closed));
      if (radius != kClosingRadiiM[1]) continue;
      // With its pits filled, the floor is not dragged down by a cluster of reflections.
      std::ranges::replace(closed.values, -HUGE_VALF, HUGE_VALF);
      const Grid<float> filled = closed;
      erode(closed, kOverhangM);
      measures.push_back(heights_above(opened(closed, filled, kOverhangM)));
    }
    Grid<float> near_data = heights_;
    erode(near_data, kNearDataM);
    Grid<float> eroded = heights_;
    int done = 0;
    for (const int radius : kOpeningRadiiM) {
      erode(eroded, radius, std::exchange(done, radius));
      measures.push_back(heights_above(eroded));
      if (radius > kNearDataM && radius <= kOverhangM)
        measures.push_back(heights_above(opened(eroded, eroded, radius)));
      measures.push_back(heights_above(opened(eroded, radius > kNearDataM ? near_data : eroded, radius)));
    }
    return measures;
  }

 private:
  /// With squares only around the cells that are finite in `allowed`.
  static Grid<float> opened(Grid<float> eroded, const Grid<float>& allowed, int radius) {
    std::ranges::transform(eroded.values, allowed.values, eroded.values.begin(),
                           [](float height, float mark) { return mark < HUGE_VALF ? height : -HUGE_VALF; });
    dilate(eroded, radius);
    return eroded;
  }

  Measure heights_above(const Grid<float>& surface) const {
    Measure heights(cells_.size());
    for (std::size_t at = 0; at < cells_.size(); ++at) {
      const float height = candidates_.points[at].z - surface.values[cells_[at]];
      heights[at] = std::isfinite(height) ? height : 0;
    }
    return heights;
  }

  const Candidates& candidates_;
  Grid<float> heights_;
  std::vector<int> cells_;
};

/// How many points there are, and whether they pile up as in foliage or lie flat as on a roof.
constexpr int kColumnFeatures = 7;
float* describe_column(const Grid<PointColumn>& columns, const TerrainPoint& point, float* out) {
  constexpr int kRadiusM = 2;
  constexpr float kThickM = 1;
  const PointColumn& own = cell_at(columns, point);
  float points = 0;
  float occupied = 0;
  float thick = 0;
  float top = own.top;
  columns.around(static_cast<int>(point.x), static_cast<int>(point.y), kRadiusM,
                 [&](const PointColumn& column, int, int) {
                   points += static_cast<float>(column.count);
                   occupied += column.count > 0 ? 1 : 0;
                   thick += column.top - column.lowest[0].z > kThickM ? 1 : 0;
                   top = std::max(top, column.top);
                 });
  *out++ = squash(own.top - point.z);
  *out++ = squash(own.kept()[std::min<std::size_t>(1, own.count - 1)].z - point.z);
  *out++ = squash(own.kept().back().z - point.z);
  *out++ = squash(top - point.z);
  *out++ = rough_log2(std::min(points / occupied, 40.0F));
  *out++ = occupied;
  *out++ = thick / occupied;
  return out;
}

/// The plane through the lowest candidates of the 3x3 cells around each cell, with the cell's own as the origin.
struct LowPlanes {
  static constexpr int kFeatures = 3;
  int side_m;
  Grid<std::pair<TerrainPoint, FittedPlane>> planes;

  LowPlanes(const Grid<PointColumn>& columns, const Candidates& candidates, int side) : side_m(side) {
    const Grid<int> lows = lowest_candidates(columns, candidates, side);
    planes = {lows.width, lows.height, {{0, 0, NAN}, {}}};
    for (const TerrainPoint& point : candidates.points) {
      auto& [origin, plane] = cell_at(planes, point, side);
      if (!std::isnan(origin.z)) continue;
      origin = point;
      PlaneSums sums;
      lows.around(static_cast<int>(point.x) / side, static_cast<int>(point.y) / side, 1, [&](int low, int, int) {
        if (low >= 0) sums.add(candidates.points[low] - point);
      });
      plane = sums.fit();
    }
  }

  float* describe(const TerrainPoint& point, float* out) const {
    const auto& [origin, plane] = cell_at(planes, point, side_m);
    for (const float value : {plane.height_of(point - origin), plane.slope(), plane.roughness}) *out++ = squash(value);
    return out;
  }
};

}  // namespace

Grid<int> lowest_candidates(const Grid<PointColumn>& columns, const Candidates& candidates, int side_m) {
  Grid<int> lows = grid_over(columns, side_m, -1);
  for (int at = 0; at < candidates.size(); ++at) {
    int& low = cell_at(lows, candidates.points[at], side_m);
    if (candidates.lone[at] == 0 && (low < 0 || candidates.points[at].z < candidates.points[low].z)) low = at;
  }
  return lows;
}

Relief Relief::of(const Grid<PointColumn>& columns, const Candidates& candidates, const Progress& progress) {
  constexpr float kOnOpeningM = 0.2F;
  std::vector<Measure> measures;
  std::vector<LowPlanes> planes;
  std::optional<Support> all;
  tbb::parallel_invoke(
      [&] {
        measures = Floor(columns, candidates).measure();
        for (const int side : kPlaneCellsM) planes.emplace_back(columns, candidates, side);
      },
      [&] {
        std::vector<float> trust(candidates.size());
        std::ranges::transform(candidates.lone, trust.begin(), [](std::uint8_t lone) { return lone != 0 ? 0 : 1; });
        all.emplace(candidates, trust);
      });
  progress.check();

  Relief relief;
  const Graph graph(candidates.size(), all.value().edges());
  std::vector<int> starts;
  for (int at = 0; at < candidates.size(); ++at) {
    if (measures.back()[at] < kOnOpeningM) starts.push_back(at);
  }
  for (const Smoothness& smoothness : kSmoothnesses) {
    measures.push_back(climbs_from(starts, candidates, graph, smoothness));
    // The second set's blocks straddle the first's borders.
    relief.patches.emplace_back(candidates, graph.edges(), smoothness,
                                relief.patches.size() * TerrainTile::kAlignmentM / 2);
  }
  progress.check();

  const Outlook outlook(columns, all.value().surface().points());
  const std::size_t dimension = 1 + kColumnFeatures + measures.size() + planes.size() * LowPlanes::kFeatures +
                                relief.patches.size() * Patches::kFeatures + Outlook::kFeatures + Support::kFeatures;
  relief.features = Features::dense(candidates.size(), static_cast<int>(dimension));
  tbb::parallel_for(0, candidates.size(), [&](int at) {
    const TerrainPoint& point = candidates.points[at];
    float* out = relief.features.row(at);
    *out++ = candidates.lone[at];
    out = describe_column(columns, point, out);
    for (const Measure& measure : measures) *out++ = squash(measure[at]);
    for (const LowPlanes& of_side : planes) out = of_side.describe(point, out);
    for (const Patches& patches : relief.patches) out = patches.describe(at, out);
    all->describe(point, outlook.describe(point, out));
  });
  return relief;
}

}  // namespace terracut
