#include "filter/point_judge.hpp"

#include <tbb/parallel_for.h>

#include <numeric>

namespace terracut {
namespace {

/// A point that is this far above or below the whole triangle under it is not ground.
constexpr float kClearlyAboveM = 1.2F;
constexpr float kClearlyBelowM = 1;
/// A corner that is further away than this, up a hill, does not excuse a point that is high above its triangle.
constexpr float kNearbyM = 6;
/// Heights are counted in wide cells and thick storeys, to find the top of all that stands on the ground.
constexpr int kWideCellM = 8;
constexpr float kStoreyM = 4;

int quarter_of(const TerrainPoint& point) {
  return static_cast<int>(2 * point.x) % 2 + static_cast<int>(2 * point.y) % 2 * 2;
}

}  // namespace

PointJudge::PointJudge(const TerrainTile& tile, const Columns& columns, const Cascade& cascade,
                       const Progress& progress)
    : columns_(columns), ground_(cascade.ground()), layers_(grid_over<Layers>(columns.grid, 1)) {
  for (int at = 0; at < cascade.candidates().size(); ++at)
    cell_at(layers_, cascade.candidates().points[at]).margin = cascade.margins()[at];
  for (int at = 0; at < std::ssize(surface().points()); ++at) cell_at(layers_, surface().points()[at]).vertex = at;
  if (surface().points().empty()) return;

  Grid<Storeys> storeys = grid_over<Storeys>(columns.grid, kWideCellM);
  std::vector<float> heights;
  tile.for_each_part([&](std::span<const TerrainPoint> part) {
    progress.check();
    heights.resize(part.size());
    tbb::parallel_for(std::size_t{0}, part.size(),
                      [&](std::size_t at) { heights[at] = part[at].z - surface().height_at(part[at].x, part[at].y); });
    for (std::size_t at = 0; at < part.size(); ++at) {
      const float height = heights[at];
      if (!columns.is_data(part[at]) || height < -kClearlyBelowM) continue;
      ++cell_at(storeys, part[at],
                kWideCellM)[static_cast<int>(std::min<float>(height / kStoreyM, Storeys().size() - 1))];
      if (height >= Layers::kTopsM.back()) continue;
      Layers& layers = cell_at(layers_, part[at]);
      std::uint16_t& count =
          layers.counts[std::ranges::count_if(Layers::kTopsM, [&](float top) { return top <= height; })];
      count += count < UINT16_MAX;
      const int quarter = quarter_of(part[at]);
      layers.lows[quarter] = std::min(layers.lows[quarter], height);
      layers.highs[quarter] = std::max(layers.highs[quarter], height);
    }
  });
  find_ceilings(storeys);
}

/// The ceiling is some empty storeys above the highest one that has more points than strays would give it. So it is
/// above wires, and the thin top of a mast or a tree.
void PointJudge::find_ceilings(const Grid<Storeys>& storeys) {
  constexpr std::size_t kEmptyStoreys = 3;
  constexpr double kLeastPoints = 3;
  constexpr double kLeastShare = 0.001;
  ceilings_ = {storeys.width, storeys.height};
  for (int row = 0; row < storeys.height; ++row) {
    for (int column = 0; column < storeys.width; ++column) {
      Storeys total{};
      storeys.around(column, row, 1, [&](const Storeys& counts, int, int) {
        std::ranges::transform(total, counts, total.begin(), std::plus<>());
      });
      const double least = kLeastPoints + kLeastShare * std::reduce(total.begin(), total.end(), 0.0);
      std::size_t top = 0;
      for (std::size_t storey = 0; storey < total.size(); ++storey) {
        if (total[storey] >= least || (total[storey] > 0 && storey <= top + kEmptyStoreys)) top = storey;
      }
      ceilings_.at(column, row) =
          top + 1 == total.size() ? HUGE_VALF : static_cast<float>(top + 1 + kEmptyStoreys) * kStoreyM;
    }
  }
}

std::optional<PointKind> PointJudge::settle_or_describe(const TerrainPoint& point, float* out) const {
  if (!columns_.is_data(point)) return point.z <= columns_.no_data_low ? PointKind::kLowNoise : PointKind::kHighNoise;
  const std::vector<TerrainPoint>& vertices = surface().points();
  if (vertices.empty()) return PointKind::kOther;
  const std::array<int, 3> corners = surface().corners_at(point.x, point.y);
  const float height = point.z - surface().height_at(point.x, point.y, corners);
  if (height > cell_at(ceilings_, point, kWideCellM)) return PointKind::kHighNoise;

  float lowest = HUGE_VALF;
  float highest = -HUGE_VALF;
  float lowest_nearby = HUGE_VALF;
  float furthest = 0;
  float least_rise = HUGE_VALF;
  std::pair nearest{HUGE_VALF, 0};
  const auto meet = [&](int vertex) {
    const float rise = point.z - vertices[vertex].z;
    lowest = std::min(lowest, rise);
    highest = std::max(highest, rise);
    if (squared_distance(point, vertices[vertex]) < kNearbyM * kNearbyM) lowest_nearby = std::min(lowest_nearby, rise);
    least_rise = std::min(least_rise, std::abs(rise));
    nearest = std::min(nearest, {squared_distance(point, vertices[vertex]), vertex});
  };
  for (const int corner : corners) {
    if (corner == Triangulation::kOutside) continue;
    meet(corner);
    furthest = std::max(furthest, squared_distance(point, vertices[corner]));
  }
  if (nearest.first == 0 && least_rise == 0) return PointKind::kGround;
  // Along the hull, a sliver of a triangle may pass under the true ground.
  if (const int own = cell_at(layers_, point).vertex; own >= 0) meet(own);
  if (lowest > 2 * kClearlyAboveM) return PointKind::kOther;
  layers_.around(static_cast<int>(point.x), static_cast<int>(point.y), 1, [&](const Layers& layers, int, int) {
    if (layers.vertex >= 0) meet(layers.vertex);
  });
  if (lowest > kClearlyAboveM || std::min(height, lowest_nearby) > 2 * kClearlyAboveM) return PointKind::kOther;
  if (highest < -kClearlyBelowM) return PointKind::kLowNoise;

  const Support::Vertex& vertex = ground_.vertices()[nearest.second];
  const TerrainPoint offset = point - vertices[nearest.second];
  for (const float value :
       {height, lowest, highest, least_rise, std::sqrt(nearest.first), std::sqrt(furthest), offset.z,
        vertex.tangent.height_of(offset), vertex.tangent.slope(), vertex.tangent.roughness})
    *out++ = squash(value);
  *out++ = vertex.trust;
  describe_layers(point, height, out);
  return std::nullopt;
}

float* PointJudge::describe_layers(const TerrainPoint& point, float height, float* out) const {
  constexpr float kMostPoints = 400;  // Denser clouds are judged like this one.
  const Layers& own = cell_at(layers_, point);
  std::array<float, Layers::kTopsM.size()> near{};
  layers_.around(static_cast<int>(point.x), static_cast<int>(point.y), 1, [&](const Layers& layers, int, int) {
    std::ranges::transform(near, layers.counts, near.begin(), std::plus<>());
  });
  const auto add_shares = [&](const auto& counts) {
    const float total = std::reduce(counts.begin(), counts.end(), 1.0F);
    for (const float count : counts) *out++ = count / total;
    *out++ = rough_log2(std::min(total, kMostPoints));
  };
  add_shares(own.counts);
  add_shares(near);
  const int quarter = quarter_of(point);
  *out++ = squash(height - std::min(height, own.lows[quarter]));
  *out++ = squash(own.highs[quarter] - height);
  *out++ = squash(point.z - cell_at(columns_.grid, point).lowest[0].z);
  *out++ = own.margin;
  *out++ = own.vertex >= 0 ? 1 : 0;
  return out;
}

}  // namespace terracut
