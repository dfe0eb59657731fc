#include "terracut/terrain/ground_training.hpp"

#include <fmt/format.h>

#include "filter/point_judge.hpp"
#include "terracut/base/apart.hpp"
#include "terracut/base/random.hpp"
#include "terracut/learn/learner.hpp"

namespace terracut {
namespace {

constexpr int kStages = 4;
constexpr int kSteps = 20'000;
constexpr double kSlackPenalty = 1e5;
constexpr float kFeatureNoise = 0.05F;
/// Rows that each example gives to a stage, so that a sparse scan counts as much as a dense one.
constexpr std::size_t kRowsEach = 2000;
constexpr std::size_t kExamplesWithEdges = 64;

/// What a mistake on a candidate costs the terrain. False ground costs more the higher it is.
constexpr float kMissCost = 1.3F;
constexpr float kLeastFalseCost = 0.7F;
constexpr float kFalseCostPerM = 0.5F;
constexpr float kMostCost = 2.5F;
/// Candidates that the last stage got right by this margin teach little, so only a share of them is drawn.
constexpr float kEasyMargin = 1.3F;
constexpr float kEasyShare = 0.4F;

/// An example on its way through the cascade.
struct Trial {
  const GroundExample& example;
  Columns columns;
  Cascade cascade;
  Labels truth;  ///< For each candidate.
  std::vector<float> heights;

  explicit Trial(const GroundExample& given)
      : example(given), columns(Columns::of(TerrainTile::of(given.points), {})), cascade(columns.grid, {}) {
    const std::vector<TerrainPoint>& candidates = cascade.candidates().points;
    Grid<int> firsts = grid_over(columns.grid, 1, 0);
    for (int at = cascade.candidates().size() - 1; at >= 0; --at) cell_at(firsts, candidates[at]) = at;
    truth.resize(candidates.size(), kNoLabel);
    heights.resize(candidates.size());
    for (std::size_t index = 0; index < given.points.size(); ++index) {
      const TerrainPoint& point = given.points[index];
      const std::size_t first = cell_at(firsts, point);
      for (std::size_t at = first; at < std::min(first + PointColumn::kKept, candidates.size()); ++at) {
        if (candidates[at].z != point.z || squared_distance(candidates[at], point) > 0) continue;
        truth[at] = given.truth[index];
        heights[at] = given.heights_m[index];
      }
    }
  }

  float cost_of_mistaking(int at) const {
    constexpr float kFoliageM = 2;
    constexpr float kBelowM = 0.5F;
    if (truth[at] == 0) return std::min(kMostCost, kLeastFalseCost + kFalseCostPerM * std::abs(heights[at]));
    // A glimpse of the ground through a canopy may be all that holds the terrain down.
    const TerrainPoint& point = cascade.candidates().points[at];
    const bool glimpse = cell_at(columns.grid, point).top > point.z + kFoliageM &&
                         cascade.ground().surface().height_at(point.x, point.y) > point.z + kBelowM;
    return glimpse ? kMostCost : kMissCost;
  }

  /// In proportion to their costs.
  Example draw_candidates(Random& random) const {
    std::vector<int> chosen;
    Labels labels;
    const std::vector<std::size_t> order = random.permutation(cascade.open().size());
    for (std::size_t drawn = 0; drawn < order.size() && chosen.size() < kRowsEach; ++drawn) {
      const int at = cascade.open()[order[drawn]];
      if (truth[at] == kNoLabel) continue;
      const bool easy = cascade.margins()[at] * (truth[at] == 1 ? 1.0F : -1.0F) > kEasyMargin;
      if (random.uniform() * kMostCost > cost_of_mistaking(at) * (easy ? kEasyShare : 1)) continue;
      chosen.push_back(at);
      labels.push_back(truth[at]);
    }
    return Example::independent(cascade.describe(chosen), std::move(labels));
  }

  Example draw_points(Random& random) const {
    const PointJudge judge(TerrainTile::of(example.points), columns, cascade, {});
    Features features = Features::dense(kRowsEach, PointJudge::kFeatures);
    Labels labels;
    for (const std::size_t at : random.permutation(example.points.size())) {
      if (labels.size() == kRowsEach) break;
      if (example.truth[at] != kNoLabel && !judge.settle_or_describe(example.points[at], features.row(labels.size())))
        labels.push_back(example.truth[at]);
    }
    features.values.resize(labels.size() * PointJudge::kFeatures);
    return Example::independent(std::move(features), labels);
  }

  Example whole(const Standardiser& standardiser) const {
    Example all{cascade.join_open(), {}};
    all.scene.nodes = cascade.describe(cascade.open());
    standardiser.apply(all.scene.nodes);
    for (const int at : cascade.open()) all.truth.push_back(truth[at]);
    return all;
  }
};

using Trials = std::vector<std::unique_ptr<Trial>>;

GroundModel::Stage train_stage(const Trials& trials, Example (Trial::*draw)(Random&) const,
                               const std::vector<int>& hidden, std::uint64_t seed, const Progress& progress) {
  Features features;
  Labels truth;
  for (std::size_t at = 0; at < trials.size(); ++at) {
    Random random(seed, at);
    const Example part = (*trials[at].*draw)(random);
    features.append(part.scene.nodes);
    truth.insert(truth.end(), part.truth.begin(), part.truth.end());
  }
  Standardiser standardiser = Standardiser::fit(features);
  standardiser.apply(features);
  Learner learner(Network::untrained({2, features.dimension, hidden, 0}, seed));
  train_nodes(learner, features, truth, {.slack_penalty = kSlackPenalty, .node_rate = 0.004F},
              {.steps = kSteps, .examples_per_step = 512, .seed = seed}, kFeatureNoise, progress);
  return {std::move(standardiser), learner.network()};
}

/// Learns rewards for agreeing neighbours, with the scores held fixed.
void add_edges(const Trials& trials, GroundModel::Stage& stage, std::uint64_t seed, const Progress& progress) {
  std::vector<Example> examples;
  for (std::size_t at = 0; at < trials.size(); at += 1 + trials.size() / kExamplesWithEdges)
    examples.push_back(trials[at]->whole(stage.standardiser));
  Network& network = stage.network;
  network.shape.edge_features = examples[0].scene.edges.dimension;
  network.weights.resize(network.shape.node_weights() + network.shape.edge_weights());
  Learner learner(network);
  train_batch(learner, examples, {.slack_penalty = kSlackPenalty, .node_rate = 0, .edge_rate = 0.02F},
              {.steps = 40, .examples_per_step = 4, .seed = seed}, progress);
  network = learner.network();
}

std::string source_of(const GroundModel::Stage& stage) {
  const NetworkShape& shape = stage.network.shape;
  std::string text = fmt::format("stage({{{}, {}, {{{}}}, {}}}, R\"(", shape.classes, shape.node_features,
                                 fmt::join(shape.hidden, ", "), shape.edge_features);
  std::size_t written = 0;
  for (const std::vector<float>* values :
       {&stage.standardiser.mean, &stage.standardiser.gain, &stage.network.weights}) {
    for (const float value : *values)
      text += fmt::format("{}{:.4g}", written++ % 12 == 0 ? "\n" : " ", std::abs(value) < 1e-5F ? 0 : value);
  }
  return text + ")\"),\n";
}

}  // namespace

GroundModel train_ground_model(std::span<const GroundExample> examples, std::uint64_t seed, const Progress& progress) {
  Trials trials(examples.size());
  for_each_apart(trials.size(), [&](std::size_t at) { trials[at] = std::make_unique<Trial>(examples[at]); });
  GroundModel model;
  for (int index = 0; index < kStages; ++index) {
    GroundModel::Stage stage = train_stage(trials, &Trial::draw_candidates, {64, 32}, seed + index, progress);
    if (index + 1 == kStages) add_edges(trials, stage, seed, progress);
    for_each_apart(trials.size(), [&](std::size_t at) { trials[at]->cascade.advance(stage, progress); });
    model.cascade.push_back(std::move(stage));
  }
  model.points = train_stage(trials, &Trial::draw_points, {32, 16}, seed + kStages, progress);
  return model;
}

std::string source_of(const GroundModel& model) {
  std::string text =
      "// Written by scripts/train-weights. Each stage has its features' means and gains, and then its weights.\n";
  for (const GroundModel::Stage& stage : model.cascade) text += source_of(stage);
  return text + source_of(model.points);
}

}  // namespace terracut
