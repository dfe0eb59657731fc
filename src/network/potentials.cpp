#include <algorithm>
#include <bit>
#include <cmath>

#include "terracut/base/error.hpp"
#include "terracut/network/network.hpp"

namespace terracut {

constexpr float kSharpness = 2.2F;

float check_potentials(const Graph& graph, const Potentials& potentials) {
  const std::size_t classes = potentials.classes;
  require(classes >= 2 && classes <= kMaxClasses, "a network has 2 to {} classes, not {}", kMaxClasses,
          potentials.classes);
  require(potentials.scores.size() == graph.nodes() * classes &&
              potentials.rewards.size() == graph.edges().size() * classes,
          "{} scores and {} rewards do not fit {} nodes, {} edges and {} classes", potentials.scores.size(),
          potentials.rewards.size(), graph.nodes(), graph.edges().size(), classes);
  // Sizes of floats order as their bits do, with NaN above all. Unlike a float maximum, this vectorises.
  std::int32_t largest = 0;
  const auto size_of = [](float value) { return std::bit_cast<std::int32_t>(value) & 0x7FFFFFFF; };
  for (const float score : potentials.scores) largest = std::max(largest, size_of(score));
  int negative = 0;
  for (const float reward : potentials.rewards) {
    largest = std::max(largest, size_of(reward));
    negative |= reward < 0;
  }
  require(std::bit_cast<float>(largest) < 1e30F, "a score or reward is not a number, or is beyond 1e30");
  require(negative == 0, "an edge reward is negative");
  return std::bit_cast<float>(largest);
}

double total_score(const Graph& graph, const Potentials& potentials, const Labels& labels) {
  check_potentials(graph, potentials);
  require(labels.size() == graph.nodes(), "{} labels for {} nodes", labels.size(), graph.nodes());
  const std::size_t classes = potentials.classes;
  double total = 0;
  for (std::size_t node = 0; node < labels.size(); ++node) {
    if (labels[node] == kNoLabel) continue;
    require(labels[node] < classes, "label {} of {} classes", labels[node], classes);
    total += potentials.scores[node * classes + labels[node]];
  }
  for (std::size_t edge = 0; edge < graph.edges().size(); ++edge) {
    const Label label = labels[graph.edges()[edge].from];
    if (label != kNoLabel && label == labels[graph.edges()[edge].to])
      total += potentials.rewards[edge * classes + label];
  }
  return total;
}

Labels best_of_each(int classes, std::span<const float> scores) {
  Labels labels(scores.size() / classes);
  for (std::size_t node = 0; node < labels.size(); ++node) {
    const float* row = &scores[node * classes];
    int best = 0;
    for (int k = 1; k < classes; ++k) best = row[k] >= row[best] ? k : best;
    labels[node] = static_cast<Label>(best);
  }
  return labels;
}

std::vector<float> confidence_of(const Potentials& potentials, const Labels& labels) {
  const std::size_t classes = potentials.classes;
  require(potentials.scores.size() == labels.size() * classes, "the labels do not match the scores");
  std::vector<float> confidence(labels.size());
  for (std::size_t node = 0; node < labels.size(); ++node) {
    if (labels[node] >= classes) continue;
    const float* row = &potentials.scores[node * classes];
    float sum = 0;
    for (std::size_t k = 0; k < classes; ++k) sum += std::exp(kSharpness * (row[k] - row[labels[node]]));
    confidence[node] = 1 / sum;
  }
  return confidence;
}

std::vector<float> probabilities_of(const Graph& graph, const Potentials& potentials, const Labels& labels) {
  const std::size_t classes = potentials.classes;
  check_potentials(graph, potentials);
  require(labels.size() == graph.nodes() && (labels.empty() || std::ranges::max(labels) < classes),
          "the labels do not match the scores");
  std::vector<float> values = potentials.scores;
  for (std::size_t node = 0; node < labels.size(); ++node) {
    const std::span row = std::span(values).subspan(node * classes, classes);
    for (const auto [other, edge] : graph.neighbours(node))
      row[labels[other]] += potentials.rewards[edge * classes + labels[other]];
    const float highest = std::ranges::max(row);
    float sum = 0;
    for (float& value : row) sum += value = std::exp(kSharpness * (value - highest));
    for (float& value : row) value /= sum;
  }
  return values;
}

}  // namespace terracut
