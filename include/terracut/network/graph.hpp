#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace terracut {

/// Which nodes of a network are joined. It never changes, so scenes of one shape share one.
class Graph {
 public:
  struct Edge {
    int from;
    int to;
  };
  struct Neighbour {
    int node;
    int edge;
  };

  /// Throws ArgumentError for an edge that names an unknown node, or one node twice.
  Graph(std::size_t nodes, std::vector<Edge> edges);

  /// A 4-connected grid with its nodes row by row. All edges to the right come first, then all edges down, each kind
  /// in the order of its first node. Two-class inference on it takes the fast grid cut.
  static std::shared_ptr<const Graph> grid(int width, int height);

  std::size_t nodes() const { return first_.size() - 1; }
  const std::vector<Edge>& edges() const { return edges_; }
  std::span<const Neighbour> neighbours(std::size_t node) const {
    return {neighbours_.data() + first_[node], neighbours_.data() + first_[node + 1]};
  }
  /// 0 unless it is a grid.
  int grid_width() const { return grid_width_; }

 private:
  std::vector<Edge> edges_;
  std::vector<unsigned> first_;
  std::vector<Neighbour> neighbours_;
  int grid_width_ = 0;
};

}  // namespace terracut
