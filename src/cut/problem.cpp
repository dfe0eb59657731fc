#include "terracut/cut/problem.hpp"

#include <algorithm>

#include "terracut/base/error.hpp"

namespace terracut {

void GridProblem::reset(int new_width, int new_height) {
  require(new_width >= 0 && new_height >= 0, "a grid cannot be {}x{}", new_width, new_height);
  width = new_width;
  height = new_height;
  for (auto* plane : {&excess, &right, &left, &down, &up}) plane->assign(static_cast<std::size_t>(width) * height, 0);
}

std::int64_t cut_cost(const GraphProblem& problem, const Sides& sides) {
  require(sides.size() == problem.excess.size(), "{} sides for {} nodes", sides.size(), problem.excess.size());
  std::int64_t cost = 0;
  for (std::size_t node = 0; node < sides.size(); ++node) {
    cost += std::max<std::int64_t>(0, sides[node] ? -problem.excess[node] : problem.excess[node]);
  }
  for (const GraphProblem::Edge& edge : problem.edges) {
    if (sides.at(edge.from) != sides.at(edge.to)) cost += sides[edge.from] ? edge.forward : edge.backward;
  }
  return cost;
}

GraphProblem as_graph(const GridProblem& grid) {
  const auto present = [&](int node) { return grid.present.empty() || grid.present[node] != 0; };
  GraphProblem graph;
  for (int node = 0; node < grid.width * grid.height; ++node) {
    graph.excess.push_back(present(node) ? grid.excess[node] : 0);
    if (!present(node)) continue;
    const int beside = node + 1;
    const int below = node + grid.width;
    if (beside % grid.width != 0 && present(beside)) {
      graph.edges.push_back({node, beside, grid.right[node], grid.left[beside]});
    }
    if (below < grid.width * grid.height && present(below)) {
      graph.edges.push_back({node, below, grid.down[node], grid.up[below]});
    }
  }
  return graph;
}

}  // namespace terracut
