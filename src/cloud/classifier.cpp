#include "terracut/cloud/classifier.hpp"

#include <tbb/parallel_invoke.h>

#include <numeric>

#include "features/describer.hpp"
#include "terracut/base/apart.hpp"
#include "terracut/base/error.hpp"
#include "terracut/network/inference.hpp"
#include "terracut/network/relaxation.hpp"

namespace terracut {
namespace {

/// The widest neighbourhood reaches 64 voxels, and pools shapes that reach 16 further.
constexpr double kReachVoxels = 80;
/// Columns of voxels count to any height, so buckets are tall, and only strays fall into other layers.
constexpr double kBucketHeightVoxels = 1 << 16;

std::vector<float> score_nodes(const CloudModel& model, const Describer& describer, std::size_t count,
                               const Progress& progress) {
  constexpr std::size_t kBlock = 256;
  std::vector<float> scores(count * model.codes.size());
  tbb::parallel_for(std::size_t{0}, count, kBlock, [&](std::size_t first) {
    progress.check();
    std::vector<int> block(std::min(kBlock, count - first));
    std::iota(block.begin(), block.end(), first);
    Features features = describer.describe_nodes(block);
    adapt_features(model, features);
    std::vector<float> of_block;
    model.network.score_nodes(features, of_block);
    std::ranges::copy(of_block, &scores[first * model.codes.size()]);
  });
  return scores;
}

/// Each stage's memory is freed before the next needs its own.
ScanNetwork network_of_scan(Scan scan, const CloudModel& model, bool with_edges, const Progress& progress) {
  Nodes nodes = Nodes::of(std::exchange(scan, {}), model.voxel_size);
  ScanNetwork network{.potentials = {.classes = model.network.shape.classes},
                      .node_of_point = std::move(nodes.cells.of_item)};
  std::vector<Graph::Edge> edges;
  std::unique_ptr<Describer> describer;
  const auto join = [&] {
    if (with_edges) edges = join_nodes(nodes, progress);
  };
  const auto score = [&] {
    describer = make_describer(nodes, model, progress);
    network.potentials.scores = score_nodes(model, *describer, nodes.size(), progress);
  };
  tbb::parallel_invoke([&] { run_apart(join); }, [&] { run_apart(score); });
  const Features edge_features = std::exchange(describer, nullptr)->describe_edges(edges);
  const std::size_t count = std::exchange(nodes, {}).size();

  network.graph = std::make_shared<Graph>(count, std::move(edges));
  model.network.reward_edges(edge_features, network.potentials.rewards);
  return network;
}

std::vector<std::string> strangeness_of(const Scan& scan, const CloudModel& model) {
  constexpr double kMeanShift = 2;
  std::vector<std::string> warnings;
  if (std::string warning = spacing_warning(scan, model); !warning.empty()) warnings.push_back(std::move(warning));
  for (std::size_t column = 0; column < model.attributes.size(); ++column) {
    double sum = 0;
    double squares = 0;
    for (std::size_t point = 0; point < scan.points.size(); ++point) {
      const double value = scan.attributes.row(point)[column];
      sum += value;
      squares += value * value;
    }
    const double mean = sum / static_cast<double>(scan.points.size());
    const double variance = squares / static_cast<double>(scan.points.size()) - mean * mean;
    if (std::abs(mean) > kMeanShift || variance > 16 || (variance < 0.01 && std::abs(mean) > 0.8)) {
      warnings.push_back(fmt::format("its {} lies far from that in training, whose mean was {:.4g}",
                                     model.attributes[column].name, model.attributes[column].mean));
    }
  }
  return warnings;
}

Classification classify_scan(Scan scan, bool with_warnings, const CloudModel& model, const ClassifierOptions& options,
                             const Progress& progress) {
  Classification result;
  if (with_warnings) result.warnings = strangeness_of(scan, model);
  const auto [graph, potentials, node_of_point] =
      network_of_scan(std::move(scan), model, options.inference != InferenceMethod::kNone, progress);
  Labels labels;
  if (options.inference == InferenceMethod::kLp) {
    Relaxation relaxation = solve_relaxation(*graph, potentials, options.seed);
    labels = std::move(relaxation.labels);
    result.proof = {relaxation.score, relaxation.bound};
  } else {
    labels = Inference().best_labels(*graph, potentials, progress);
  }

  const std::vector<float> confidence = confidence_of(potentials, labels);
  const std::vector<float> chances =
      options.probabilities ? probabilities_of(*graph, potentials, labels) : std::vector<float>();
  const std::size_t classes = options.probabilities ? model.codes.size() : 0;
  for (const int node : node_of_point) {
    result.codes.push_back(node < 0 ? kNoCode : model.codes[labels[node]]);
    result.confidence.push_back(node < 0 ? 0 : confidence[node]);
    for (std::size_t k = 0; k < classes; ++k)
      result.probabilities.push_back(node < 0 ? 0 : chances[node * classes + k]);
  }
  return result;
}

bool needs_tiles(const Cloud& cloud, const CloudModel& model, const ClassifierOptions& options) {
  const auto [low, high] = bounds_of(cloud);
  const bool wide = (vector_of(high) - vector_of(low)).maxCoeff() > kWidestVoxels * model.voxel_size;
  return !model.objects && cloud.triangles.empty() && (wide || cloud.positions.size() > options.tile_points);
}

}  // namespace

TileLayout layout_of(const CloudModel& model) {
  const double reach = kReachVoxels * model.voxel_size;
  TileLayout layout{reach, kBucketHeightVoxels * model.voxel_size, reach};
  for (const AttributeRange& range : model.attributes) layout.attributes.push_back(range.name);
  return layout;
}

Classifier::Classifier(CloudModel model, const ClassifierOptions& options)
    : model_(std::move(model)), options_(options) {
  require(options.tile_points >= 1000 && options.tile_points <= kMaxCutNodes, "--tile-points must be 1000 to {}",
          kMaxCutNodes);
  model_.network.validate();
  require(std::ssize(model_.codes) == model_.network.shape.classes && std::ranges::min(model_.codes) >= 0,
          "the model's codes do not fit its network");
  require(model_.voxel_size > 0 && std::isfinite(model_.voxel_size), "the model has no voxel size");
  if (model_.network.shape.edge_features == 0) options_.inference = InferenceMethod::kNone;
}

ScanNetwork Classifier::network_of(const Cloud& cloud) const {
  return network_of_scan(scan_of(cloud, model_), model_, options_.inference != InferenceMethod::kNone, {});
}

Classification Classifier::classify(const Cloud& cloud, const Progress& progress) const {
  cloud.validate();
  if (!needs_tiles(cloud, model_, options_))
    return classify_scan(scan_of(cloud, model_), true, model_, options_, progress);
  const std::size_t count = cloud.positions.size();
  const std::size_t classes = options_.probabilities ? model_.codes.size() : 0;
  Classification all{std::vector(count, kNoCode), std::vector<float>(count), std::vector<float>(count * classes)};
  const auto gather = [&](const Tile& source, const Classification& tile) {
    const std::vector<std::int64_t>& points = source.points;
    for (std::size_t at = 0; at < points.size(); ++at) {
      if (source.core[at] == 0) continue;
      all.codes[points[at]] = tile.codes[at];
      all.confidence[points[at]] = tile.confidence[at];
      std::copy_n(tile.probabilities.data() + at * classes, classes, all.probabilities.data() + points[at] * classes);
    }
    all.warnings.insert(all.warnings.end(), tile.warnings.begin(), tile.warnings.end());
  };
  TiledCloud tiled(layout_of(model_));
  tiled.add(cloud);
  classify(tiled, tiled.bounds().low, gather, progress);
  return all;
}

Classification Classifier::classify(Cloud&& cloud, const Progress& progress) const {
  cloud.validate();
  if (needs_tiles(cloud, model_, options_)) return classify(cloud, progress);
  Scan scan = scan_of(cloud, model_);
  cloud = {.triangles = std::move(cloud.triangles)};  // The scan refers to those.
  return classify_scan(std::move(scan), true, model_, options_, progress);
}

void Classifier::classify(TiledCloud& cloud, const Position& corner, const TileSink& sink,
                          const Progress& progress) const {
  require(!model_.objects, "a model of closed meshes takes each one whole");
  const std::vector<TiledCloud::Area> areas =
      cloud.plan({options_.tile_points, static_cast<std::int64_t>(kWidestVoxels / kReachVoxels)});
  for (const std::string& name : cloud.lacking()) refuse_lack_of(name);
  const TiledCloud::Area& fullest = *std::ranges::max_element(areas, {}, &TiledCloud::Area::points);
  for (const TiledCloud::Area& area : areas) {
    Tile tile = cloud.load(area, 1);
    Scan scan = scan_of(tile, model_, corner);
    tile.cloud = {};
    sink(tile, classify_scan(std::move(scan), &area == &fullest, model_, options_, progress));
    if (areas.size() > 1) progress.advance("tiles", &area - areas.data() + 1, areas.size());
  }
}

}  // namespace terracut
