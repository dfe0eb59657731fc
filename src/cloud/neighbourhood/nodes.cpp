#include "neighbourhood/nodes.hpp"

#include <Eigen/Geometry>

#include "terracut/base/error.hpp"
#include "terracut/base/fast_math.hpp"

namespace terracut {
namespace {

bool is_usable(const Vector& point) { return !std::isnan(point.x()); }

Eigen::AlignedBox3d box_of(std::span<const Vector> points) {
  Eigen::AlignedBox3d box;
  for (const Vector& point : points) {
    if (is_usable(point)) box.extend(point);
  }
  return box;
}

std::vector<Graph::Edge> mesh_edges_of(std::span<const Triangle> triangles, const std::vector<int>& node_of_point) {
  std::vector<Graph::Edge> edges;
  for (const Triangle& triangle : triangles) {
    for (int corner = 0; corner < 3; ++corner) {
      const auto [from, to] = std::minmax(node_of_point[triangle[corner]], node_of_point[triangle[(corner + 1) % 3]]);
      if (from >= 0 && from != to) edges.push_back({from, to});
    }
  }
  return edges;
}

}  // namespace

Nodes Nodes::of(const Scan& scan, double voxel_size) {
  Eigen::AlignedBox3d box = box_of(scan.points);
  if (box.isEmpty()) throw InputError("the cloud has no usable points");
  if (scan.anchored) box.min().setZero();
  const double widest = static_cast<double>(kCellsPerAxis - 4) * voxel_size;
  if (!(box.sizes().maxCoeff() < widest)) {
    throw InputError(
        "the cloud is {:.6g} across, and at this model's scale the limit is {:.6g}: check its units, "
        "and look for stray points",
        box.sizes().maxCoeff(), widest);
  }
  // An odd margin keeps round coordinates off the cells' walls, where rounding would decide their side.
  const Vector corner = box.min() - Vector::Constant(0.3819660113 * voxel_size);
  const auto in_voxels = [&](const Vector& point) -> Vector { return (point - corner) / voxel_size; };
  std::vector<CellKey> keys(scan.points.size());
  std::ranges::transform(scan.points, keys.begin(), [&](const Vector& point) {
    if (!is_usable(point)) return CellKey{-1};
    const Eigen::Matrix<CellKey, 3, 1> cell = in_voxels(point).cast<CellKey>();
    return cell_key(cell.x(), cell.y(), cell.z());
  });

  Nodes nodes{Cells::of(keys)};
  const int width = scan.attributes.dimension;
  nodes.positions.assign(nodes.cells.keys.size(), Vector::Zero());
  nodes.attributes = Features::dense(nodes.size(), width);
  std::vector<float> counts(nodes.size());
  for (std::size_t point = 0; point < keys.size(); ++point) {
    const int node = nodes.cells.of_item[point];
    if (node < 0) continue;
    const float share = 1 / ++counts[node];
    nodes.positions[node] += (in_voxels(scan.points[point]) - nodes.positions[node]) / counts[node];
    float* means = nodes.attributes.row(node);
    for (int column = 0; column < width; ++column)
      means[column] += share * (scan.attributes.row(point)[column] - means[column]);
  }
  for (float& count : counts) count = rough_log2(count);
  nodes.attributes = Features::side_by_side(nodes.attributes, {.dimension = 1, .values = std::move(counts)});
  nodes.mesh_edges = mesh_edges_of(scan.triangles, nodes.cells.of_item);
  return nodes;
}

double point_spacing(const Points& points) {
  constexpr std::size_t kProbes = 64;
  constexpr std::size_t kRun = 256;
  // For so few probes a tree does not pay. Scanners record nearby points together, so most runs can be passed over.
  const auto run_at = [&](std::size_t run) {
    return std::span(points).subspan(run * kRun, std::min(kRun, points.size() - run * kRun));
  };
  std::vector<Eigen::AlignedBox3d> boxes((points.size() + kRun - 1) / kRun);
  for (std::size_t run = 0; run < boxes.size(); ++run) boxes[run] = box_of(run_at(run));

  std::vector<double> gaps(std::min(kProbes, points.size()), HUGE_VAL);
  tbb::parallel_for(std::size_t{0}, gaps.size(), [&](std::size_t index) {
    const std::size_t place = index * points.size() / gaps.size();
    const Vector& probe = points[place];
    double nearest = HUGE_VAL;
    for (std::size_t step = 0; step < boxes.size() && is_usable(probe); ++step) {
      const std::size_t run = (place / kRun + step) % boxes.size();
      if (boxes[run].squaredExteriorDistance(probe) >= nearest) continue;
      for (const Vector& point : run_at(run)) {
        const double squared = (point - probe).squaredNorm();
        if (squared < nearest && squared > 0) nearest = squared;
      }
    }
    gaps[index] = nearest;
  });
  std::erase(gaps, HUGE_VAL);
  std::ranges::sort(gaps);
  return gaps.empty() ? 0 : std::sqrt(gaps[gaps.size() / 2]);
}

}  // namespace terracut
