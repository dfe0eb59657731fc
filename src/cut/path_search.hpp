#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "terracut/cut/problem.hpp"

namespace terracut {

/// Finishes a maximum flow by augmenting paths, found between two forests that persist from path to path
/// (Boykov and Kolmogorov, 2004). Nodes with positive excess are the roots of one, and those with negative excess of
/// the other.
///
/// `Residual` is a residual graph, passed by value:
///   types Arc, Flow and Excess; excess(node);
///   first_arc(node), end_arc(node): the node's arcs;
///   head(node, arc); reverse(arc): the opposite arc, as one of the head's;
///   capacity(node, arc): a reference to what is left of it.
template <class Residual>
class PathSearch {
 public:
  using Arc = typename Residual::Arc;
  using Flow = typename Residual::Flow;
  enum Forest : std::int8_t { kSink = -1, kFree = 0, kSource = 1 };

  /// Makes room for `nodes`. The caller then sets each one's forest to the sign of its excess, may link others to
  /// those, and activates every node of the source forest that has capacity towards a node outside it. The cut is that
  /// forest, so the other need not grow.
  void reset(std::size_t nodes) {
    forest_.resize(nodes);
    parent_.assign(nodes, kRoot);
    // A finished search leaves no node active, and no depth that a later time would trust.
    is_active_.resize(nodes);
    depths_.resize(nodes);
  }

  std::int8_t* forests() { return forest_.data(); }

  Arc* parents() { return parent_.data(); }

  void activate(int node) {
    if (is_active_[node] == Flag::kSet) return;
    is_active_[node] = Flag::kSet;
    active_.push_back(node);
  }

  /// Afterwards the source forest is just what the remaining positive excess can reach: the smallest source side.
  void run(const Residual graph) {
    while (!active_.empty()) {
      std::swap(active_, growing_);
      active_.clear();
      for (const int node : growing_) {
        is_active_[node] = Flag::kClear;
        while (forest_[node] == kSource ? grow<kSource>(graph, node)
                                        : forest_[node] == kSink && grow<kSink>(graph, node)) {
        }
      }
    }
  }

 private:
  static constexpr Arc kRoot = std::numeric_limits<Arc>::max();
  static constexpr Arc kOrphan = kRoot - 1;
  static constexpr int kUnrooted = std::numeric_limits<int>::max();

  enum class Flag : std::uint8_t { kClear, kSet };

  struct Depth {
    std::uint32_t checked = 0;  ///< When it was worked out.
    int depth = 0;
  };

  /// What is left for a forest to extend from `node` over `arc`. Flow runs towards a sink forest's roots.
  template <Forest kSide>
  static Flow& outward(const Residual& graph, int node, Arc arc) {
    return kSide == kSource ? graph.capacity(node, arc) : graph.capacity(graph.head(node, arc), graph.reverse(arc));
  }

  template <Forest kSide>
  static Flow& inward(const Residual& graph, int node, Arc arc) {
    return outward<static_cast<Forest>(-kSide)>(graph, node, arc);
  }

  /// Takes in free neighbours. Returns whether it met the other forest instead, and so must be called again.
  template <Forest kSide>
  bool grow(const Residual& graph, int node) {
    for (Arc arc = graph.first_arc(node); arc != graph.end_arc(node); ++arc) {
      const int next = graph.head(node, arc);
      if (forest_[next] == kSide || outward<kSide>(graph, node, arc) == 0) continue;
      if (forest_[next] == kFree) {
        forest_[next] = kSide;
        parent_[next] = graph.reverse(arc);
        activate(next);
        continue;
      }
      augment(graph, kSide == kSource ? node : next, kSide == kSource ? arc : graph.reverse(arc));
      return true;
    }
    return false;
  }

  void augment(const Residual& graph, int tail, Arc bridge) {
    const int head = graph.head(tail, bridge);
    const Flow flow = bottleneck<kSink>(graph, head, bottleneck<kSource>(graph, tail, graph.capacity(tail, bridge)));
    graph.capacity(tail, bridge) -= flow;
    graph.capacity(head, graph.reverse(bridge)) += flow;
    if (++now_ == 0) {
      std::ranges::fill(depths_, Depth());
      now_ = 1;
    }
    carry<kSource>(graph, tail, flow);
    adopt_orphans<kSource>(graph);
    carry<kSink>(graph, head, flow);
    adopt_orphans<kSink>(graph);
  }

  template <Forest kSide>
  Flow bottleneck(const Residual& graph, int node, Flow flow) const {
    for (Arc arc = parent_[node]; arc != kRoot; arc = parent_[node]) {
      flow = std::min(flow, inward<kSide>(graph, node, arc));
      node = graph.head(node, arc);
    }
    return static_cast<Flow>(std::min<typename Residual::Excess>(flow, int{kSide} * graph.excess(node)));
  }

  /// Sends flow between `node` and its root, and orphans each node whose link it uses up.
  template <Forest kSide>
  void carry(const Residual& graph, int node, Flow flow) {
    for (Arc arc = parent_[node]; arc != kRoot; arc = parent_[node]) {
      outward<kSide>(graph, node, arc) += flow;
      const auto left = inward<kSide>(graph, node, arc) -= flow;
      if (left == 0) orphan(node);
      node = graph.head(node, arc);
    }
    graph.excess(node) -= int{kSide} * flow;
    if (graph.excess(node) == 0) orphan(node);
    // Those nearest the root go first: mending them mends the way for the others.
    std::reverse(orphans_.begin(), orphans_.end());
  }

  void orphan(int node) {
    parent_[node] = kOrphan;
    orphans_.push_back(node);
  }

  template <Forest kSide>
  void adopt_orphans(const Residual& graph) {
    for (std::size_t next = 0; next < orphans_.size(); ++next) {  // The list grows as we go.
      if (!adopt<kSide>(graph, orphans_[next])) release<kSide>(graph, orphans_[next]);
    }
    orphans_.clear();
  }

  /// Links an orphan to the neighbour that is nearest to a root, if any has one.
  template <Forest kSide>
  bool adopt(const Residual& graph, int node) {
    int best_depth = kUnrooted;
    Arc best = kOrphan;
    for (Arc arc = graph.first_arc(node); arc != graph.end_arc(node); ++arc) {
      const int next = graph.head(node, arc);
      if (forest_[next] != kSide || inward<kSide>(graph, node, arc) == 0) continue;
      if (const int depth = checked_depth(graph, next); depth < best_depth) {
        best_depth = depth;
        best = arc;
        if (depth == 0) break;
      }
    }
    if (best == kOrphan) return false;
    parent_[node] = best;
    depths_[node].checked = now_;
    depths_[node].depth = best_depth + 1;
    return true;
  }

  /// The number of links up to a root. It is remembered along the way, so one augmentation walks no link twice.
  int checked_depth(const Residual& graph, int start) {
    int depth = 0;
    int top = start;
    for (; depths_[top].checked != now_ && parent_[top] != kRoot; ++depth) {
      if (parent_[top] == kOrphan) return kUnrooted;
      top = graph.head(top, parent_[top]);
    }
    if (parent_[top] != kRoot) depth += depths_[top].depth;
    for (int node = start, left = depth; node != top; node = graph.head(node, parent_[node])) {
      depths_[node].checked = now_;
      depths_[node].depth = left--;
    }
    return depth;
  }

  template <Forest kSide>
  void release(const Residual& graph, int node) {
    forest_[node] = kFree;
    for (Arc arc = graph.first_arc(node); arc != graph.end_arc(node); ++arc) {
      const int next = graph.head(node, arc);
      if (forest_[next] != kSide) continue;
      if (inward<kSide>(graph, node, arc) > 0) activate(next);
      if (parent_[next] == graph.reverse(arc)) orphan(next);
    }
  }

  std::vector<std::int8_t> forest_;
  std::vector<Arc> parent_;
  std::vector<Flag> is_active_;
  std::vector<Depth> depths_;
  std::vector<int> active_, growing_, orphans_;
  std::uint32_t now_ = 0;
};

}  // namespace terracut
