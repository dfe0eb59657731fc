#include "terracut/learn/slack.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "class_cost.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// The rows of a feature table that the subgradient touches, with a coefficient for each class.
struct Terms {
  std::size_t classes;
  std::vector<int> rows;
  std::vector<float> coefficients;

  /// Adds a row on which the violator earns `violating` and the truth earns `right`; kNoLabel earns nothing.
  /// Returns the violator's lead.
  double add(std::size_t row, Label violating, Label right, float cost, const std::vector<float>& values) {
    rows.push_back(static_cast<int>(row));
    coefficients.resize(coefficients.size() + classes);
    double lead = 0;
    for (const auto& [label, sign] : {std::pair{violating, 1.0F}, std::pair{right, -1.0F}}) {
      if (label == kNoLabel) continue;
      coefficients[coefficients.size() - classes + label] = sign * cost;
      lead += sign * values[row * classes + label];
    }
    return lead;
  }
};

}  // namespace

Example Example::independent(Features nodes, Labels truth) {
  auto graph = std::make_shared<Graph>(truth.size(), std::vector<Graph::Edge>());
  return {{std::move(graph), std::move(nodes), {}}, std::move(truth)};
}

std::vector<std::size_t> count_labels(const Labels& labels, int classes) {
  std::vector<std::size_t> counts(kNoLabel + 1);
  for (const Label label : labels) ++counts[label];
  counts.resize(classes);
  return counts;
}

ClassCosts balancing_costs(std::span<const std::size_t> counts, double strength) {
  const auto total = static_cast<double>(std::accumulate(counts.begin(), counts.end(), std::size_t{0}));
  ClassCosts costs;
  double mean = 0;
  for (const std::size_t count : counts) {
    const double share = count / total;
    costs.push_back(count > 0 ? static_cast<float>(std::pow(share, -strength)) : 0);
    mean += count > 0 ? share * costs.back() : 0;
  }
  for (float& cost : costs) cost = cost > 0 ? static_cast<float>(cost / mean) : 1;
  return costs;
}

void add_loss(const Graph& graph, const Labels& truth, const ClassCosts& costs, Potentials& potentials) {
  const std::size_t classes = potentials.classes;
  require(potentials.scores.size() == graph.nodes() * classes &&
              potentials.rewards.size() == graph.edges().size() * classes,
          "the potentials do not match the graph");
  const ClassCost cost(costs, potentials.classes, graph, truth);
  float* scores = potentials.scores.data();
  for (const Label right : truth) {
    for (std::size_t k = 0; k < classes; ++k) scores[k] = cost.of_node(right) * (scores[k] + (k != right ? 1.0F : 0));
    scores += classes;
  }
  float* rewards = potentials.rewards.data();
  for (const auto [from, to] : graph.edges()) {
    const float factor = cost.of_edge(truth[from], truth[to]);
    for (std::size_t k = 0; k < classes; ++k) rewards[k] *= factor;
    rewards += classes;
  }
}

double slack_of(const Network& network, const Example& example, const ClassCosts& costs, std::span<float> gradient) {
  const Scene& scene = example.scene;
  const Labels& truth = example.truth;
  Potentials potentials;
  network.evaluate(scene, potentials);
  add_loss(*scene.graph, truth, costs, potentials);
  const Labels violator = best_labels(*scene.graph, potentials);

  const ClassCost cost(costs, network.shape.classes, *scene.graph, truth);
  const auto is_wrong = [&](int node) { return truth[node] != kNoLabel && violator[node] != truth[node]; };
  const auto shared = [](const Labels& labels, int a, int b) { return labels[a] == labels[b] ? labels[a] : kNoLabel; };
  Terms nodes{static_cast<std::size_t>(network.shape.classes)};
  Terms edges{nodes.classes};
  double slack = 0;
  for (int node = 0; node < static_cast<int>(truth.size()); ++node) {
    if (!is_wrong(node)) continue;
    slack += nodes.add(node, violator[node], truth[node], cost.of_node(truth[node]), potentials.scores);
    if (network.shape.edge_features == 0) continue;
    for (const auto [other, edge] : scene.graph->neighbours(node)) {
      if (truth[other] == kNoLabel || (other < node && is_wrong(other))) continue;
      slack += edges.add(edge, shared(violator, node, other), shared(truth, node, other),
                         cost.of_edge(truth[node], truth[other]), potentials.rewards);
    }
  }
  // Expansion may miss the best labelling, and even end below the truth. Then the truth is the better violator.
  if (slack <= 0) return 0;
  network.add_node_gradient(scene.nodes.select(nodes.rows), nodes.coefficients, gradient);
  network.add_edge_gradient(scene.edges.select(edges.rows), edges.coefficients, gradient);
  return slack;
}

}  // namespace terracut
