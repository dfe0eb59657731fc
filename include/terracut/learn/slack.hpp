#pragma once

#include <span>

#include "terracut/network/inference.hpp"

namespace terracut {

/// A scene with its right answer. Nodes with kNoLabel are left out of training, with their edges.
struct Example {
  Scene scene;
  Labels truth;

  /// Labelled nodes with no edges between them.
  static Example independent(Features nodes, Labels truth);
};

/// What a wrong node of each true class costs. Empty means 1 for all, which is Hamming loss.
using ClassCosts = std::vector<float>;

/// Costs that make rare classes count for more: each class's share of the labels to the power of `-strength`, scaled
/// to a mean of 1 for each node. A strength of 0 is Hamming loss, and 1 weighs all classes alike.
ClassCosts balancing_costs(std::span<const std::size_t> counts, double strength);
std::vector<std::size_t> count_labels(const Labels& labels, int classes);

/// Removes unlabelled nodes from the potentials, and adds 1 to the score of every wrong label. Then it scales each
/// node's scores by the cost of its true class, and each edge's rewards by the mean cost of its ends.
void add_loss(const Graph& graph, const Labels& truth, const ClassCosts& costs, Potentials& potentials);

/// The slack of max-margin training: by how much the best labelling, helped by its loss, outscores the truth.
/// Returns the slack, and adds a subgradient of it to `gradient`.
double slack_of(const Network& network, const Example& example, const ClassCosts& costs, std::span<float> gradient);

}  // namespace terracut
