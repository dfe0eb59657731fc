#include "features/describer.hpp"
#include "features/mesh_features.hpp"
#include "neighbourhood/nearest_nodes.hpp"
#include "terracut/base/error.hpp"
#include "terracut/base/fast_math.hpp"

namespace terracut {
namespace {

/// A levelled scan's ground lies this many voxels up, which is the middle of one. Deeper points are raised to 0.
constexpr double kGroundVoxels = 4.1;

Features attribute_columns(const Cloud& cloud, const std::vector<AttributeRange>& ranges, std::span<const float> gains,
                           int more) {
  Features columns = Features::dense(cloud.positions.size(), static_cast<int>(ranges.size()) + more);
  for (std::size_t column = 0; column < ranges.size(); ++column) {
    const auto& [name, mean, spread] = ranges[column];
    const auto attribute = std::ranges::find(cloud.attributes, name, &Attribute::name);
    for (std::size_t point = 0; !std::isnan(gains[column]) && point < cloud.positions.size(); ++point) {
      const float value = (gains[column] * attribute->values[point] - mean) / spread;
      columns.row(point)[column] = std::isfinite(value) ? std::clamp(value, -8.0F, 8.0F) : 0;
    }
  }
  return columns;
}

/// Puts heights above the ground in place of z, so that a hillside looks like a plain. Fills the last two attributes.
void level(const Levels& levels, double voxel_size, Scan& scan) {
  constexpr float kFinestHeightM = 0.05F;
  for (std::size_t point = 0; point < scan.points.size(); ++point) {
    const float height = levels.heights_m[point];
    scan.points[point].z() = std::clamp(height + kGroundVoxels * voxel_size, 0.0, kWidestVoxels * voxel_size);
    if (levels.is_noise(point)) scan.points[point].x() = NAN;
    float* end = scan.attributes.row(point + 1);
    end[-2] = std::copysign(rough_log2(1 + std::abs(height) / kFinestHeightM), height);
    end[-1] = levels.kinds[point] == PointKind::kGround ? 1 : 0;
  }
  scan.anchored = true;
}

Scan scan_from(const Cloud& cloud, const CloudModel& model, std::span<const float> gains, const Levels& levels,
               const Vector& origin) {
  Scan scan{Points(cloud.positions.size()), cloud.triangles,
            attribute_columns(cloud, model.attributes, gains, levels.empty() ? 0 : 2)};
  for (std::size_t point = 0; point < scan.points.size(); ++point) {
    scan.points[point] =
        cloud.usable(point) ? Vector(vector_of(cloud.positions[point]) - origin) : Vector::Constant(NAN);
  }
  if (!levels.empty()) level(levels, model.voxel_size, scan);
  return scan;
}

}  // namespace

Scan scan_of(const Tile& tile, const CloudModel& model, std::span<const float> gains, const Levels& levels,
             const Position& corner) {
  // A whole number of the widest voxels, and of the cubes that spin images are thinned in.
  const double period = 160 * model.voxel_size;
  const Vector periods = ((vector_of(bounds_of(tile.cloud).low) - vector_of(corner)) / period).array().floor();
  Scan scan = scan_from(tile.cloud, model, gains, levels, vector_of(corner) + periods * period);
  scan.anchored = true;
  return scan;
}

Scan scan_of(const Cloud& cloud, const CloudModel& model, const Preparation& preparation) {
  Scan scan = scan_from(cloud, model, preparation.gains, preparation.levels, vector_of(bounds_of(cloud).low));
  if (!model.objects) return scan;

  const double area = surface_area(scan.points, scan.triangles);
  if (!(area > 0)) throw InputError("the model was trained on meshes, and this cloud has no faces");
  for (Vector& point : scan.points) point /= std::sqrt(area);
  if (model.preset == Preset::kDefault)
    scan.attributes = Features::side_by_side(scan.attributes, mesh_features(scan.points, scan.triangles));
  return scan;
}

std::string spacing_warning(const Scan& scan, const CloudModel& model) {
  constexpr double kRatio = 3;
  if (model.spacing == 0) return {};
  const double spacing = point_spacing(scan.points);
  if (spacing <= kRatio * model.spacing && kRatio * spacing >= model.spacing) return {};
  return fmt::format("its points are {:.3g} apart, where {:.3g} is usual in training: check its density and units",
                     spacing, model.spacing);
}

void adapt_features(const CloudModel& model, Features& features) {
  model.standardiser.apply(features);
  if (model.kernel) features = model.kernel->apply(features);
  if (model.preset == Preset::kDefault) return;
  // A linear scorer has no bias of its own.
  features = Features::side_by_side(features, {.dimension = 1, .values = std::vector<float>(features.rows(), 1)});
}

std::vector<Graph::Edge> join_nodes(const Nodes& nodes, const Progress& progress) {
  const int count = static_cast<int>(nodes.size());
  const std::vector<Nearest> nearest = nearest_nodes(nodes, progress);
  const auto lists = [&](int node, int other) { return std::ranges::count(nearest[node], other) > 0; };
  std::vector<Graph::Edge> edges;
  edges.reserve(nearest.size() *
                Nearest().size());  // Only the part that gets filled takes memory, where growing would take it twice.
  for (int node = 0; node < count; ++node) {
    for (const int other : nearest[node]) {
      if (other > node || (other >= 0 && other < node && !lists(other, node))) edges.push_back({node, other});
    }
  }
  std::vector<CellKey> keys;
  for (const auto [from, to] : nodes.mesh_edges) {
    if (!lists(from, to) && !lists(to, from)) keys.push_back(CellKey{from} * count + to);
  }
  for (const CellKey key : Cells::of(keys).keys)
    edges.push_back({static_cast<int>(key / count), static_cast<int>(key % count)});
  return edges;
}

}  // namespace terracut
