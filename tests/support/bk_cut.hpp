#pragma once

#include <maxflow.h>

#include "terracut/cut/problem.hpp"

namespace terracut {

/// The Boykov-Kolmogorov library, as an oracle and a peer. Like ours, it keeps its memory between problems.
class BkCut {
 public:
  BkCut(int nodes, int edges) : graph_(nodes, edges) {}

  /// Nodes that neither terminal reaches go to the sink, which gives the smallest source side.
  const Sides& solve(const GraphProblem& problem) {
    const int nodes = static_cast<int>(problem.excess.size());
    sides_.resize(nodes);
    if (nodes == 0) return sides_;
    graph_.reset();
    graph_.add_node(nodes);
    for (int node = 0; node < nodes; ++node) {
      const auto excess = static_cast<int>(problem.excess[node]);
      graph_.add_tweights(node, excess > 0 ? excess : 0, excess < 0 ? -excess : 0);
    }
    for (const auto& edge : problem.edges) graph_.add_edge(edge.from, edge.to, edge.forward, edge.backward);
    graph_.maxflow();
    for (int node = 0; node < nodes; ++node) sides_[node] = graph_.what_segment(node, Bk::SINK) == Bk::SOURCE;
    return sides_;
  }

 private:
  using Bk = maxflow::Graph_III;
  Bk graph_;
  Sides sides_;
};

inline Sides bk_sides(const GraphProblem& problem) {
  return BkCut(static_cast<int>(problem.excess.size()), static_cast<int>(problem.edges.size())).solve(problem);
}

}  // namespace terracut
