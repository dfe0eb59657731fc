#pragma once

#include "terracut/network/network.hpp"

namespace terracut {

/// The most variables, (nodes + edges) * classes, that solve_relaxation takes.
inline constexpr std::size_t kMaxRelaxationVariables = 200'000;

struct Relaxation {
  Labels labels;
  double score = 0;  ///< Of `labels`.
  double bound = 0;  ///< No labelling scores more.
};

/// Inference by the linear program of Taskar, Chatalbashev and Koller (2004), which is exact for two classes.
/// Fractional nodes are rounded several times by the method of Kleinberg and Tardos, and the best result is kept.
/// Throws InputError at once for a problem that is too large.
Relaxation solve_relaxation(const Graph& graph, const Potentials& potentials, std::uint64_t seed);

}  // namespace terracut
