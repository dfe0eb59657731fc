#pragma once

#include <functional>

#include "terracut/base/random.hpp"
#include "terracut/network/network.hpp"

namespace terracut {

inline std::shared_ptr<const Graph> random_graph(int nodes, int edges, Random& random) {
  std::vector<Graph::Edge> list;
  for (int edge = 0; edge < edges; ++edge) {
    const auto from = static_cast<int>(random.below(nodes));
    list.push_back({from, static_cast<int>((from + 1 + random.below(nodes - 1)) % nodes)});
  }
  return std::make_shared<Graph>(nodes, list);
}

inline Features random_features(std::size_t rows, int dimension, float low, Random& random) {
  Features features = Features::dense(rows, dimension);
  for (float& value : features.values) value = random.uniform(low, 1);
  return features;
}

inline Potentials random_potentials(const Graph& graph, int classes, Random& random) {
  return {classes, random_features(graph.nodes(), classes, -1, random).values,
          random_features(graph.edges().size(), classes, 0, random).values};
}

inline Network random_network(const NetworkShape& shape, Random& random) {
  Network network = Network::untrained(shape, 0);
  for (float& weight : network.weights) weight = random.uniform(-1, 1);
  for (float& weight : network.edge_weights()) weight = random.uniform(0.05F, 0.3F);
  return network;
}

/// The highest value over every labelling.
inline double best_by_enumeration(std::size_t nodes, int classes, const std::function<double(const Labels&)>& value) {
  Labels labels(nodes);
  double best = value(labels);
  for (std::size_t digit = 0; digit < nodes;) {
    if (++labels[digit] == classes) {
      labels[digit++] = 0;
    } else {
      best = std::max(best, value(labels));
      digit = 0;
    }
  }
  return best;
}

}  // namespace terracut
