#include "filter/support.hpp"

#include <tbb/parallel_for.h>

namespace terracut {
namespace {

/// What a feature reads when there is nothing to measure against.
constexpr float kFarM = 100;

std::vector<TerrainPoint> chosen_points(const Candidates& candidates, std::span<const float> trust) {
  std::vector<TerrainPoint> points;
  for (int at = 0; at < candidates.size(); ++at) {
    if (trust[at] > 0) points.push_back(candidates.points[at]);
  }
  return points;
}

float weight_at(float squared_distance) {
  constexpr float kSoftnessM2 = 0.25F;
  return 1 / (squared_distance + kSoftnessM2);
}

const std::vector<int>& neighbours_of(const Triangulation& surface, const TerrainPoint& point) {
  thread_local std::vector<int> neighbours;
  surface.natural_neighbours(point.x, point.y, neighbours);
  return neighbours;
}

struct Extremes {
  float least = kFarM;
  float most = -kFarM;

  void add(float value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
};

}  // namespace

Support::Support(const Candidates& candidates, std::span<const float> trust)
    : surface_(chosen_points(candidates, trust)) {
  for (int at = 0; at < candidates.size(); ++at) {
    if (trust[at] > 0) vertices_.push_back({at, trust[at]});
  }
  const std::vector<TerrainPoint>& points = surface_.points();
  tbb::parallel_for(std::size_t{0}, points.size(), [&](std::size_t at) {
    constexpr float kSteepSlope = 0.7F;
    constexpr float kMostDropM = 5;
    PlaneSums sums;
    sums.add({}, 1);
    for (const int other : neighbours_of(surface_, points[at])) {
      const TerrainPoint offset = points[other] - points[at];
      const float squared = squared_distance(offset, {});
      // A neighbour across a step would tilt the plane.
      sums.add(offset, weight_at(squared + offset.z * offset.z));
      vertices_[at].drop = std::clamp(-offset.z - kSteepSlope * std::sqrt(squared), vertices_[at].drop, kMostDropM);
    }
    vertices_[at].tangent = sums.fit();
  });
}

float* Support::describe(const TerrainPoint& point, float* out) const {
  PlaneSums sums;
  Extremes rises;
  Extremes slopes;
  Extremes above_tangents;
  Extremes distances;
  float nearest_tangent = kFarM;
  float above_tangent = 0;
  float trust = 0;
  float roughness = 0;
  for (const int other : neighbours_of(surface_, point)) {
    const TerrainPoint offset = surface_.points()[other] - point;
    const Vertex& vertex = vertices_[other];
    const float squared = squared_distance(offset, {});
    const float weight = weight_at(squared);
    const float above = vertex.tangent.per_x * offset.x + vertex.tangent.per_y * offset.y - offset.z;
    sums.add(offset, weight);
    rises.add(-offset.z);
    slopes.add(-offset.z * std::sqrt(weight));
    above_tangents.add(above);
    distances.add(std::sqrt(squared));
    nearest_tangent = std::min(nearest_tangent, std::abs(above) + vertex.tangent.roughness);
    above_tangent += weight * above;
    trust += weight * vertex.trust;
    roughness += weight * vertex.tangent.roughness;
  }
  const FittedPlane plane = sums.fit();
  const auto share = static_cast<float>(1 / (sums.weight + 1e-9));
  const float lopsided = share * std::sqrt(static_cast<float>(sums.x * sums.x + sums.y * sums.y));
  for (const float value :
       {-plane.height, plane.slope(), plane.roughness, rises.least, rises.most, slopes.least, slopes.most,
        above_tangents.least, above_tangents.most, share * above_tangent, nearest_tangent, share * roughness,
        distances.least, std::min(distances.most, kFarM), lopsided, -plane.height / std::sqrt(share)})
    *out++ = squash(value);
  *out++ = share * trust;
  return out;
}

std::vector<Graph::Edge> Support::edges() const {
  constexpr float kLongestM = 20;
  std::vector<Graph::Edge> edges = surface_.edges();
  std::erase_if(edges, [&](const Graph::Edge& edge) {
    return squared_distance(surface_.points()[edge.from], surface_.points()[edge.to]) > kLongestM * kLongestM;
  });
  for (Graph::Edge& edge : edges) edge = {vertices_[edge.from].candidate, vertices_[edge.to].candidate};
  return edges;
}

WidePlanes::WidePlanes(const Grid<PointColumn>& columns, const Support& support, int side_m)
    : side_m_(side_m), sums_(grid_over<Sums>(columns, side_m)) {
  Grid<Sums> own = sums_;
  for (std::size_t at = 0; at < support.vertices().size(); ++at) {
    const TerrainPoint& point = support.surface().points()[at];
    Sums& sums = cell_at(own, point, side_m);
    sums.plane.add(point);
    sums.drop += support.vertices()[at].drop;
  }
  for (const PointColumn& column : columns.values) {
    if (column.count > 0) ++cell_at(own, column.lowest[0], side_m).columns;
  }
  tbb::parallel_for(0, own.height, [&](int row) {
    for (int column = 0; column < own.width; ++column) {
      if (own.at(column, row).columns == 0) continue;
      Sums total;
      own.around(column, row, 1, [&](const Sums& sums, int, int) {
        total.plane += sums.plane;
        total.drop += sums.drop;
        total.columns += sums.columns;
      });
      sums_.at(column, row) = total;
    }
  });
}

float* WidePlanes::describe(const TerrainPoint& point, bool is_vertex, float* out) const {
  Sums sums = cell_at(sums_, point, side_m_);
  if (is_vertex) sums.plane.add(point, -1);
  const FittedPlane plane = sums.plane.fit();
  // From the points' mean, since the plane's height at the far-off origin has lost precision.
  const PlaneSums& all = sums.plane;
  const double above = all.weight * point.z - all.z - plane.per_x * (all.weight * point.x - all.x) -
                       plane.per_y * (all.weight * point.y - all.y);
  *out++ = squash(static_cast<float>(above / std::max(all.weight, 1.0)));
  *out++ = squash(plane.slope());
  *out++ = squash(plane.roughness);
  *out++ = squash(static_cast<float>(sums.drop / (all.weight + 1)) * static_cast<float>(side_m_));
  *out++ = static_cast<float>(all.weight / sums.columns);
  return out;
}

}  // namespace terracut
