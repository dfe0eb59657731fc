#pragma once

#include "support/random_scene.hpp"
#include "terracut/learn/slack.hpp"

namespace terracut {

/// Stripes of classes on a grid. A node's features hint at its class through noise, and the last is a constant.
inline Example noisy_example(int width, int height, int classes, Random& random) {
  Example example;
  const auto graph = Graph::grid(width, height);
  example.scene = {graph, Features::dense(graph->nodes(), classes + 1),
                   random_features(graph->edges().size(), 2, 0, random)};
  for (int node = 0; node < width * height; ++node) {
    example.truth.push_back(static_cast<Label>(node % width * classes / width));
    float* row = example.scene.nodes.row(node);
    for (int k = 0; k < classes; ++k) row[k] = (k == example.truth.back() ? 1.0F : 0) + 0.7F * random.normal();
    row[classes] = 1;
  }
  return example;
}

inline NetworkShape noisy_shape(int classes) { return {classes, classes + 1, {}, 2}; }

}  // namespace terracut
