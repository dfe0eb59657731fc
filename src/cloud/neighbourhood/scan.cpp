#include "features/describer.hpp"
#include "features/mesh_features.hpp"
#include "neighbourhood/nearest_nodes.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

Features attribute_columns(const Cloud& cloud, const std::vector<AttributeRange>& ranges) {
  Features columns = Features::dense(cloud.positions.size(), static_cast<int>(ranges.size()));
  for (std::size_t column = 0; column < ranges.size(); ++column) {
    const auto& [name, mean, spread] = ranges[column];
    const auto attribute = std::ranges::find(cloud.attributes, name, &Attribute::name);
    for (std::size_t point = 0; point < cloud.positions.size(); ++point) {
      const float value = (attribute->values[point] - mean) / spread;
      columns.row(point)[column] = std::isfinite(value) ? std::clamp(value, -8.0F, 8.0F) : 0;
    }
  }
  return columns;
}

Scan scan_from(const Cloud& cloud, const CloudModel& model, const Vector& origin) {
  Scan scan{Points(cloud.positions.size()), cloud.triangles, attribute_columns(cloud, model.attributes)};
  for (std::size_t point = 0; point < scan.points.size(); ++point) {
    scan.points[point] =
        cloud.usable(point) ? Vector(vector_of(cloud.positions[point]) - origin) : Vector::Constant(NAN);
  }
  return scan;
}

}  // namespace

void refuse_lack_of(const std::string& attribute) {
  throw InputError("the model needs {0}, which this cloud lacks or has all zero: train with --ignore {0}", attribute);
}

Scan scan_of(const Tile& tile, const CloudModel& model, const Position& corner) {
  // A whole number of the widest voxels, and of the cubes that spin images are thinned in.
  const double period = 160 * model.voxel_size;
  const Vector periods = ((vector_of(bounds_of(tile.cloud).low) - vector_of(corner)) / period).array().floor();
  Scan scan = scan_from(tile.cloud, model, vector_of(corner) + periods * period);
  scan.anchored = true;
  return scan;
}

Scan scan_of(const Cloud& cloud, const CloudModel& model) {
  cloud.validate();
  if (cloud.positions.empty()) throw InputError("the cloud is empty");
  for (const AttributeRange& range : model.attributes) {
    if (cloud.attribute(range.name) == nullptr) refuse_lack_of(range.name);
  }
  Scan scan = scan_from(cloud, model, vector_of(bounds_of(cloud).low));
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
