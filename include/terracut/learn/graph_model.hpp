#pragma once

#include "terracut/learn/learner.hpp"

namespace terracut {

/// A network for a user's own graphs and dense features, which need no scaling beforehand.
struct GraphModel {
  Standardiser standardiser;
  std::vector<float> edge_gains;  ///< Edge features must stay non-negative, so they are scaled and not shifted.
  Network network;

  Potentials potentials_of(Scene scene) const;
};

struct GraphTraining {
  std::vector<int> hidden;
  double slack_penalty = 1e4;
  /// Of joint training. Ten times as many on nodes alone come first.
  int steps = 150;
  std::uint64_t seed = 0;
};

/// Classes run from 0 to the highest label. Throws ArgumentError for features that are not finite, negative edge
/// features, shapes that do not match, or fewer than two classes.
GraphModel train_graph_model(std::vector<Example> examples, const GraphTraining& options,
                             const Progress& progress = {});

}  // namespace terracut
