#pragma once

/// Inference for networks in which a huge score or reward stands for a hard constraint. Rounding to a share of the
/// largest value, as the fast cuts do, would erase all the others.

#include "terracut/base/progress.hpp"
#include "terracut/network/network.hpp"

namespace terracut {

/// `largest` is the size of the largest score or reward.
bool has_hard_constraints(const Potentials& potentials, float largest);

/// Expansion moves on all nodes, in doubles. It is exact for two classes.
Labels best_labels_in_doubles(const Graph& graph, const Potentials& potentials, int max_rounds,
                              const Progress& progress);

}  // namespace terracut
