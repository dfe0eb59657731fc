#include "terracut/network/graph.hpp"

#include <numeric>

#include "terracut/base/error.hpp"
#include "terracut/cut/problem.hpp"

namespace terracut {

Graph::Graph(std::size_t nodes, std::vector<Edge> edges) : edges_(std::move(edges)) {
  require(nodes <= kMaxCutNodes && edges_.size() <= 4 * kMaxCutNodes, "a graph of {} nodes and {} edges is too large",
          nodes, edges_.size());
  first_.assign(nodes + 1, 0);
  for (const auto [from, to] : edges_) {
    require(static_cast<std::size_t>(from) < nodes && static_cast<std::size_t>(to) < nodes && from != to,
            "an edge cannot join nodes {} and {} of {}", from, to, nodes);
    ++first_[from + 1];
    ++first_[to + 1];
  }
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  neighbours_.resize(first_.back());
  std::vector<unsigned> filled = first_;
  for (int edge = 0; edge < static_cast<int>(edges_.size()); ++edge) {
    const auto [from, to] = edges_[edge];
    neighbours_[filled[from]++] = {to, edge};
    neighbours_[filled[to]++] = {from, edge};
  }
}

std::shared_ptr<const Graph> Graph::grid(int width, int height) {
  const std::size_t nodes = static_cast<std::size_t>(width) * height;
  require(width > 0 && height > 0 && nodes <= kMaxCutNodes, "a grid cannot be {}x{}", width, height);
  // Frames of a recording nearly always have the size of the one before.
  thread_local std::shared_ptr<const Graph> last;
  if (last && last->grid_width() == width && last->nodes() == nodes) return last;

  std::vector<Edge> edges;
  edges.reserve(2 * nodes);
  for (int y = 0; y < height; ++y) {
    for (int node = y * width; node + 1 < (y + 1) * width; ++node) edges.push_back({node, node + 1});
  }
  for (int node = 0; node < (height - 1) * width; ++node) edges.push_back({node, node + width});
  auto graph = std::make_shared<Graph>(nodes, std::move(edges));
  graph->grid_width_ = width;
  return last = graph;
}

}  // namespace terracut
