#include "terracut/cloud/classifier.hpp"

#include <fmt/format.h>
#include <tbb/parallel_invoke.h>

#include <numeric>

#include "features/describer.hpp"
#include "ground/ground_rules.hpp"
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

/// For standardised features, whose mean square is 1 in training.
float familiarity_of(const float* features, int count) {
  constexpr float kUsualMeanSquare = 2;
  const float mean_square =
      std::transform_reduce(features, features + count, features, 0.0F) / static_cast<float>(count);
  return std::min(1.0F, kUsualMeanSquare / mean_square);
}

void score_nodes(const CloudModel& model, const Describer& describer, std::size_t count,
                 std::span<const Code> forbidden, ScanNetwork& network, const Progress& progress) {
  constexpr std::size_t kBlock = 256;
  const std::size_t classes = model.codes.size();
  network.potentials.scores.resize(count * classes);
  network.familiarity.assign(count, 1);
  tbb::parallel_for(std::size_t{0}, count, kBlock, [&](std::size_t first) {
    progress.check();
    std::vector<int> block(std::min(kBlock, count - first));
    std::iota(block.begin(), block.end(), first);
    Features features = describer.describe_nodes(block);
    adapt_features(model, features);
    std::vector<float> scores;
    model.network.score_nodes(features, scores);
    for (std::size_t at = 0; !forbidden.empty() && at < scores.size(); ++at) {
      if (std::ranges::count(forbidden, model.codes[at % classes]) > 0) scores[at] = kForbiddenScore;
    }
    std::ranges::copy(scores, &network.potentials.scores[first * classes]);
    if (!model.uses(cloud_features::kAnySensor)) return;
    for (std::size_t row = 0; row < block.size(); ++row)
      network.familiarity[first + row] = familiarity_of(features.row(row), features.dimension);
  });
}

/// Each stage's memory is freed before the next needs its own.
ScanNetwork network_of_scan(Scan scan, const CloudModel& model, const ClassifierOptions& options,
                            const Progress& progress) {
  Nodes nodes = Nodes::of(std::exchange(scan, {}), model.voxel_size);
  ScanNetwork network{.potentials = {.classes = model.network.shape.classes},
                      .node_of_point = std::move(nodes.cells.of_item)};
  std::vector<Graph::Edge> edges;
  std::unique_ptr<Describer> describer;
  const auto join = [&] {
    if (options.inference != InferenceMethod::kNone) edges = join_nodes(nodes, progress);
  };
  const auto score = [&] {
    describer = make_describer(nodes, model, progress);
    score_nodes(model, *describer, nodes.size(), options.forbidden, network, progress);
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

Classification classify_scan(Scan scan, const Levels& levels, const Preparation* to_warn_of, const CloudModel& model,
                             const ClassifierOptions& options, const Progress& progress) {
  Classification result;
  if (!levels.empty() && std::ranges::all_of(scan.points, [](const Vector& point) { return std::isnan(point.x()); })) {
    // A tile of nothing but noise.
    const std::size_t count = scan.points.size();
    result = {std::vector(count, kNoCode), std::vector<float>(count),
              std::vector<float>(options.probabilities ? count * model.codes.size() : 0)};
    apply_ground_rules(model, levels, {.node_of_point = std::vector(count, -1)}, result);
    return result;
  }
  if (to_warn_of != nullptr) {
    result.warnings = strangeness_of(scan, model);
    result.warnings.insert(result.warnings.end(), to_warn_of->notes.begin(), to_warn_of->notes.end());
  }
  const ScanNetwork network = network_of_scan(std::move(scan), model, options, progress);
  const auto& [graph, potentials, node_of_point, familiarity] = network;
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
    result.confidence.push_back(node < 0 ? 0 : confidence[node] * familiarity[node]);
    for (std::size_t k = 0; k < classes; ++k)
      result.probabilities.push_back(node < 0 ? 0 : chances[node * classes + k]);
  }
  apply_ground_rules(model, levels, network, result);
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
  TileLayout layout{reach, kBucketHeightVoxels * model.voxel_size,
                    model.uses(cloud_features::kGround) ? std::max(reach, terrain_layout().context_m) : reach};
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
  using namespace cloud_features;
  for (const std::string& group : model_.feature_groups) {
    require(group == kShape || group == kSpin || group == kGround || group == kAnySensor,
            "the model uses features that this release lacks");
  }
  for (const Code code : options_.forbidden)
    require(std::ranges::count(model_.codes, code) > 0, "class {} cannot be forbidden, since the model has only {}",
            code, fmt::join(model_.codes, ", "));
  require(
      std::ranges::any_of(model_.codes, [&](Code code) { return std::ranges::count(options_.forbidden, code) == 0; }),
      "all of the model's classes are forbidden");
  if (model_.network.shape.edge_features == 0) options_.inference = InferenceMethod::kNone;
}

ScanNetwork Classifier::network_of(const Cloud& cloud) const {
  return network_of_scan(scan_of(cloud, model_, Preparation::of(cloud, model_, {})), model_, options_, {});
}

Classification Classifier::classify(const Cloud& cloud, const Progress& progress) const {
  cloud.validate();
  if (!needs_tiles(cloud, model_, options_)) {
    const Preparation preparation = Preparation::of(cloud, model_, progress);
    return classify_scan(scan_of(cloud, model_, preparation), preparation.levels, &preparation, model_, options_,
                         progress);
  }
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
  const Preparation preparation = Preparation::of(cloud, model_, progress);
  Scan scan = scan_of(cloud, model_, preparation);
  cloud = {.triangles = std::move(cloud.triangles)};  // The scan refers to those.
  return classify_scan(std::move(scan), preparation.levels, &preparation, model_, options_, progress);
}

void Classifier::classify(TiledCloud& cloud, const Position& corner, const TileSink& sink,
                          const Progress& progress) const {
  require(!model_.objects, "a model of closed meshes takes each one whole");
  const std::vector<TiledCloud::Area> areas =
      cloud.plan({options_.tile_points, static_cast<std::int64_t>(kWidestVoxels / kReachVoxels)});
  const Preparation preparation = Preparation::of(cloud, model_, progress);
  const TiledCloud::Area& fullest = *std::ranges::max_element(areas, {}, &TiledCloud::Area::points);
  for (const TiledCloud::Area& area : areas) {
    Tile tile = cloud.load(area, 1);
    const Levels levels = preparation.levels.select(tile.points);
    Scan scan = scan_of(tile, model_, preparation.gains, levels, corner);
    tile.cloud = {};
    sink(tile, classify_scan(std::move(scan), levels, &area == &fullest ? &preparation : nullptr, model_, options_,
                             progress));
    if (areas.size() > 1) progress.advance("tiles", &area - areas.data() + 1, areas.size());
  }
}

}  // namespace terracut
