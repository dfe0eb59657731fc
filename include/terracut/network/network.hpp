#pragma once

/// The associative Markov network. A labelling y of a graph scores
///
///     sum over nodes i of  score(i, y_i)  +  sum over edges ij with y_i = y_j of  reward(ij, y_i),
///
/// where scores come from node features through a linear map or hidden layers, and rewards are non-negative edge
/// features times non-negative weights. See Taskar, Chatalbashev and Koller, "Learning associative Markov networks".

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "terracut/network/features.hpp"
#include "terracut/network/graph.hpp"

namespace terracut {

/// A class index from 0.
using Label = std::uint8_t;
using Labels = std::vector<Label>;
inline constexpr Label kNoLabel = 255;
inline constexpr int kMaxClasses = 255;

struct Scene {
  std::shared_ptr<const Graph> graph;
  Features nodes;
  Features edges;
};

/// A network's view of one scene: `classes` values for each node, and for each edge.
struct Potentials {
  int classes = 0;
  std::vector<float> scores;
  std::vector<float> rewards;
};

struct NetworkShape {
  int classes = 2;
  int node_features = 0;
  /// Widths of the rectified hidden layers. With none, scores are linear, and have no bias of their own.
  std::vector<int> hidden;
  int edge_features = 0;

  std::size_t node_weights() const;
  std::size_t edge_weights() const { return static_cast<std::size_t>(edge_features) * classes; }
  void validate() const;
  bool operator==(const NetworkShape&) const = default;
};

struct Network {
  NetworkShape shape;
  /// The layers in order, then the edge weights. Each is a matrix with one row for each input.
  /// If there are hidden layers, each layer has one more row, its bias.
  std::vector<float> weights;

  /// Scores everything 0. The seed fills the hidden layers, which could not learn from all zeros.
  static Network untrained(const NetworkShape& shape, std::uint64_t seed);

  std::span<float> edge_weights() { return std::span(weights).last(shape.edge_weights()); }
  std::span<const float> edge_weights() const { return std::span(weights).last(shape.edge_weights()); }

  /// Throws ArgumentError unless the weights fit the shape, are finite, and are non-negative on edges.
  void validate() const;

  void score_nodes(const Features& nodes, std::vector<float>& scores) const;
  void reward_edges(const Features& edges, std::vector<float>& rewards) const;
  void evaluate(const Scene& scene, Potentials& potentials) const;

  /// Adds the derivative, by each weight, of the sum of `coefficients` times the scores (or the rewards).
  /// `coefficients` has `classes` values for each row of the features.
  void add_node_gradient(const Features& nodes, std::span<const float> coefficients, std::span<float> gradient) const;
  void add_edge_gradient(const Features& edges, std::span<const float> coefficients, std::span<float> gradient) const;
};

/// Throws ArgumentError unless the potentials fit the graph and are finite, with no negative reward.
/// Returns the largest size of any.
float check_potentials(const Graph& graph, const Potentials& potentials);

/// The score of a labelling. Nodes with kNoLabel, and their edges, count for nothing.
double total_score(const Graph& graph, const Potentials& potentials, const Labels& labels);

/// The best class of each node alone. Ties go to the last class.
Labels best_of_each(int classes, std::span<const float> scores);

/// How strongly each node's own scores back its label, from 0 to 1: a softmax, scaled so that the unit margin which
/// training asks for gives about 0.9.
std::vector<float> confidence_of(const Potentials& potentials, const Labels& labels);

/// The same softmax for all classes of each node, with the rewards that its neighbours' labels would bring.
std::vector<float> probabilities_of(const Graph& graph, const Potentials& potentials, const Labels& labels);

}  // namespace terracut
