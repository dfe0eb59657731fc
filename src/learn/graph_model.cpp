#include "terracut/learn/graph_model.hpp"

#include <algorithm>
#include <cmath>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

void check_scene(const Scene& scene) {
  require(scene.graph && scene.nodes.rows() == scene.graph->nodes() &&
              scene.edges.rows() == scene.graph->edges().size() && scene.nodes.slots + scene.edges.slots == 0,
          "a scene needs dense features for each of its nodes and edges");
  require(std::ranges::all_of(scene.nodes.values, [](float value) { return std::abs(value) < 1e15F; }),
          "a node feature is not a number, or is beyond 1e15");
  require(std::ranges::all_of(scene.edges.values, [](float value) { return value >= 0 && value < 1e15F; }),
          "an edge feature is negative, not a number, or beyond 1e15");
}

/// With a constant, since a linear scorer has no bias of its own.
void adapt(const Standardiser& standardiser, Features& nodes) {
  standardiser.apply(nodes);
  nodes = Features::side_by_side(nodes, {.dimension = 1, .values = std::vector<float>(nodes.rows(), 1)});
}

void adapt(const GraphModel& model, Scene& scene) {
  const std::vector<float>& gains = model.edge_gains;
  require(scene.edges.dimension == std::ssize(gains), "{} edge features where the network takes {}",
          scene.edges.dimension, gains.size());
  adapt(model.standardiser, scene.nodes);
  for (std::size_t at = 0; at < scene.edges.values.size(); ++at) scene.edges.values[at] *= gains[at % gains.size()];
}

std::vector<float> gains_for(std::span<const Example> examples) {
  std::vector<float> gains(examples[0].scene.edges.dimension);
  for (const Example& example : examples) {
    const std::vector<float>& values = example.scene.edges.values;
    for (std::size_t at = 0; at < values.size(); ++at)
      gains[at % gains.size()] = std::max(gains[at % gains.size()], values[at]);
  }
  for (float& gain : gains) gain = gain > 1e-15F ? 1 / gain : 1;
  return gains;
}

}  // namespace

Potentials GraphModel::potentials_of(Scene scene) const {
  check_scene(scene);
  adapt(*this, scene);
  Potentials potentials;
  network.evaluate(scene, potentials);
  return potentials;
}

GraphModel train_graph_model(std::vector<Example> examples, const GraphTraining& options, const Progress& progress) {
  require(options.steps > 0 && options.steps <= 100'000'000, "there must be 1 to 100 million steps");
  Example labelled;
  for (const auto& [scene, truth] : examples) {
    check_scene(scene);
    require(truth.size() == scene.graph->nodes(), "{} labels for {} nodes", truth.size(), scene.graph->nodes());
    std::vector<int> rows;
    for (int node = 0; node < std::ssize(truth); ++node) {
      if (truth[node] == kNoLabel) continue;
      rows.push_back(node);
      labelled.truth.push_back(truth[node]);
    }
    labelled.scene.nodes.append(scene.nodes.select(rows));
  }
  require(!labelled.truth.empty() && std::ranges::min(labelled.truth) != std::ranges::max(labelled.truth),
          "learning needs labels of at least two classes");

  Features& nodes = labelled.scene.nodes;
  GraphModel model{Standardiser::fit(nodes), gains_for(examples)};
  adapt(model.standardiser, nodes);
  for (Example& example : examples) adapt(model, example.scene);
  const NetworkShape shape{std::ranges::max(labelled.truth) + 1, nodes.dimension, options.hidden,
                           examples[0].scene.edges.dimension};
  const float rate = options.hidden.empty() ? 0.05F : 0.005F;
  Learner alone(Network::untrained(shape, options.seed));
  train_nodes(alone, nodes, labelled.truth, {.slack_penalty = options.slack_penalty, .node_rate = rate},
              {.steps = 10 * options.steps, .examples_per_step = 256, .seed = options.seed}, 0, progress);
  Learner together(alone.network());
  train_batch(together, examples, {.slack_penalty = options.slack_penalty, .node_rate = rate},
              {.steps = options.steps, .seed = options.seed}, progress);
  model.network = together.network();
  return model;
}

}  // namespace terracut
