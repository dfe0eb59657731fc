#include "features/mesh_features.hpp"

#include <Eigen/Geometry>
#include <numeric>
#include <queue>

#include "neighbourhood/nodes.hpp"
#include "neighbourhood/point_index.hpp"

namespace terracut {
namespace {

constexpr std::size_t kLandmarks = 96;
constexpr int kRings = 12;
/// Vertices this close are one. That heals seams, and bounds the work on a dense mesh.
constexpr double kWeld = 0.008;
/// Up to this distance along the surface, rings are of equal width.
constexpr float kFarthestRing = 1.5F;

using Values = std::vector<float>;

/// Twice the area, along the normal.
Vector doubled_area(const Points& vertices, const Triangle& triangle) {
  const Vector area =
      (vertices[triangle[1]] - vertices[triangle[0]]).cross(vertices[triangle[2]] - vertices[triangle[0]]);
  return area.allFinite() ? area : Vector::Zero();
}

struct Surface {
  std::vector<int> node_of_vertex;
  Points positions;
  Graph graph;
  Values lengths;
  Values areas;
  Points normals;

  std::size_t size() const { return positions.size(); }
};

Surface weld(const Points& vertices, std::span<const Triangle> triangles) {
  Nodes nodes = Nodes::of({vertices, triangles}, kWeld);
  for (Vector& position : nodes.positions) position *= kWeld;
  const std::size_t count = nodes.size();
  const auto ends = [](const Graph::Edge& edge) { return std::pair(edge.from, edge.to); };
  std::ranges::sort(nodes.mesh_edges, {}, ends);
  const auto same = [&](const Graph::Edge& a, const Graph::Edge& b) { return ends(a) == ends(b); };
  nodes.mesh_edges.erase(std::unique(nodes.mesh_edges.begin(), nodes.mesh_edges.end(), same), nodes.mesh_edges.end());
  Surface surface{std::move(nodes.cells.of_item),
                  std::move(nodes.positions),
                  Graph(count, std::move(nodes.mesh_edges)),
                  {},
                  Values(count),
                  Points(count, Vector::Zero())};
  for (const auto [from, to] : surface.graph.edges()) {
    surface.lengths.push_back(static_cast<float>((surface.positions[from] - surface.positions[to]).norm()));
  }
  double volume = 0;
  for (const Triangle& triangle : triangles) {
    const Vector area = doubled_area(vertices, triangle);
    if (area.isZero(0)) continue;
    volume += area.dot(vertices[triangle[0]]);
    for (const int vertex : triangle) {
      surface.areas[surface.node_of_vertex[vertex]] += static_cast<float>(area.norm() / 6);
      surface.normals[surface.node_of_vertex[vertex]] += area;
    }
  }
  for (Vector& normal : surface.normals) normal = (volume < 0 ? -normal : normal).normalized();
  return surface;
}

/// Parts that the surface does not join are reached through the air, with a detour.
Values distances_from(const Surface& surface, int start) {
  Values distances(surface.size(), HUGE_VALF);
  using Entry = std::pair<float, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  queue.emplace(distances[start] = 0, start);
  while (!queue.empty()) {
    const auto [distance, node] = queue.top();
    queue.pop();
    if (distance > distances[node]) continue;
    for (const auto [other, edge] : surface.graph.neighbours(node)) {
      if (const float further = distance + surface.lengths[edge]; further < distances[other]) {
        queue.emplace(distances[other] = further, other);
      }
    }
  }
  for (std::size_t node = 0; node < distances.size(); ++node) {
    if (distances[node] == HUGE_VALF)
      distances[node] = static_cast<float>(1.3 * (surface.positions[node] - surface.positions[start]).norm());
  }
  return distances;
}

/// The diameter of the largest ball that touches each node from inside, found by shrinking it.
Values thickness_of(const Surface& surface) {
  const PointIndex index(surface.positions);
  Values thickness(surface.size());
  tbb::parallel_for(std::size_t{0}, surface.size(), [&](std::size_t node) {
    const Vector& position = surface.positions[node];
    const Vector inward = -surface.normals[node];
    double radius = 0.15;
    for (int step = 0; step < 8; ++step) {
      int nearest = 0;
      index.nearest(position + radius * inward, {&nearest, 1});
      const Vector chord = surface.positions[nearest] - position;
      // A chord close to the tangent comes from a wrinkle, not from the far side.
      if (chord.dot(inward) <= 0.35 * chord.norm()) break;
      const double smaller = chord.squaredNorm() / (2 * chord.dot(inward));
      if (smaller > 0.98 * radius) break;
      radius = smaller;
    }
    thickness[node] = static_cast<float>(2 * radius);
  });
  return thickness;
}

/// A patch of the surface, which stands in for it when it is seen from afar.
struct Landmark {
  int node;
  Values distances;
  float area = 0;
  float thickness = 0;
};

/// Each is as far as can be from those before it.
std::vector<Landmark> spread_landmarks(const Surface& surface, const Values& thickness) {
  std::vector<Landmark> landmarks;
  Values gaps = distances_from(surface, 0);
  std::vector<std::size_t> owners(surface.size());
  while (landmarks.size() < std::min(kLandmarks, surface.size())) {
    const auto node = static_cast<int>(std::ranges::max_element(gaps) - gaps.begin());
    landmarks.push_back({node, distances_from(surface, node)});
    for (std::size_t other = 0; other < gaps.size(); ++other) {
      if (landmarks.size() > 1 && landmarks.back().distances[other] >= gaps[other]) continue;
      gaps[other] = landmarks.back().distances[other];
      owners[other] = landmarks.size() - 1;
    }
  }
  for (std::size_t node = 0; node < surface.size(); ++node) {
    landmarks[owners[node]].area += surface.areas[node];
    landmarks[owners[node]].thickness += surface.areas[node] * thickness[node];
  }
  for (Landmark& landmark : landmarks) landmark.thickness /= std::max(landmark.area, 1e-9F);
  return landmarks;
}

enum Feature {
  kThickness,
  kMeanDistance,
  kDistanceSpread,
  kFarthest,
  kMeanGap,
  kRelativeDistance,
  kAreaWithin,                            // For each ring.
  kRingThickness = kAreaWithin + kRings,  // For each of the nearer half.
  kFeatures = kRingThickness + kRings / 2,
};

void describe(const Surface& surface, const std::vector<Landmark>& landmarks, std::size_t node, float* row) {
  std::array<float, kRings + 1> areas{};
  std::array<float, kRings + 1> thickness{};
  float squares = 0;
  for (const Landmark& landmark : landmarks) {
    const float distance = landmark.distances[node];
    row[kMeanDistance] += landmark.area * distance;
    squares += landmark.area * distance * distance;
    row[kFarthest] = std::max(row[kFarthest], distance);
    row[kMeanGap] +=
        landmark.area * static_cast<float>((surface.positions[node] - surface.positions[landmark.node]).norm());
    const float place = std::min(distance / kFarthestRing, 0.999F) * kRings;
    const auto ring = static_cast<int>(place);
    const float outer = place - static_cast<float>(ring);
    for (const auto& [index, share] : {std::pair{ring, 1 - outer}, std::pair{ring + 1, outer}}) {
      areas[index] += share * landmark.area;
      thickness[index] += share * landmark.area * landmark.thickness;
    }
  }
  row[kDistanceSpread] = std::sqrt(std::max(0.0F, squares - row[kMeanDistance] * row[kMeanDistance]));
  std::partial_sum(areas.begin(), areas.begin() + kRings, row + kAreaWithin);
  for (int ring = 0; ring < kRings; ++ring) row[kAreaWithin + ring] = std::sqrt(row[kAreaWithin + ring]);
  for (int ring = 0; ring < kRings / 2; ++ring) row[kRingThickness + ring] = thickness[ring] / (areas[ring] + 1e-6F);
}

}  // namespace

double surface_area(const Points& vertices, std::span<const Triangle> triangles) {
  double area = 0;
  for (const Triangle& triangle : triangles) area += doubled_area(vertices, triangle).norm() / 2;
  return area;
}

bool is_closed(std::span<const Triangle> triangles) {
  std::vector<CellKey> keys;
  for (const Triangle& triangle : triangles) {
    for (int corner = 0; corner < 3; ++corner) {
      const auto [from, to] = std::minmax(triangle[corner], triangle[(corner + 1) % 3]);
      keys.push_back(CellKey{from} << 31 | to);
    }
  }
  return !keys.empty() && static_cast<double>(Cells::of(keys).keys.size()) < 0.505 * static_cast<double>(keys.size());
}

Features mesh_features(const Points& vertices, std::span<const Triangle> triangles) {
  const Surface surface = weld(vertices, triangles);
  const Values thickness = thickness_of(surface);
  const std::vector<Landmark> landmarks = spread_landmarks(surface, thickness);
  Features features = Features::dense(surface.size(), kFeatures);
  tbb::parallel_for(std::size_t{0}, surface.size(), [&](std::size_t node) {
    features.row(node)[kThickness] = thickness[node];
    describe(surface, landmarks, node, features.row(node));
  });

  float lowest = HUGE_VALF;
  float highest = 0;
  for (const Landmark& landmark : landmarks) {
    lowest = std::min(lowest, features.row(landmark.node)[kMeanDistance]);
    highest = std::max(highest, features.row(landmark.node)[kMeanDistance]);
  }
  for (std::size_t node = 0; node < surface.size(); ++node) {
    features.row(node)[kRelativeDistance] = (features.row(node)[kMeanDistance] - lowest) / (highest - lowest + 1e-6F);
  }
  std::vector<int> rows = surface.node_of_vertex;
  std::ranges::replace(rows, -1, 0);
  return features.select(rows);
}

}  // namespace terracut
