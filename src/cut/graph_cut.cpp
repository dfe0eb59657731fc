#include "terracut/cut/graph_cut.hpp"

#include <algorithm>
#include <numeric>

#include "path_search.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

struct StoredArc {
  int head;
  std::uint32_t reverse;
  Capacity capacity;
};

struct ResidualGraph {
  using Arc = std::uint32_t;
  using Excess = std::int64_t;

  Excess* excesses;
  const Arc* first;
  StoredArc* arcs;

  Excess& excess(int node) const { return excesses[node]; }
  Arc first_arc(int node) const { return first[node]; }
  Arc end_arc(int node) const { return first[node + 1]; }
  int head(int /*node*/, Arc arc) const { return arcs[arc].head; }
  Arc reverse(Arc arc) const { return arcs[arc].reverse; }
  Capacity& capacity(int /*node*/, Arc arc) const { return arcs[arc].capacity; }
};

void validate(const GraphProblem& problem) {
  const std::size_t nodes = problem.excess.size();
  require(nodes <= kMaxCutNodes && problem.edges.size() <= 4 * kMaxCutNodes, "the graph is too large to cut");
  for (const std::int64_t excess : problem.excess) {
    require(excess >= -kMaxExcess && excess <= kMaxExcess, "an excess of {} is beyond 2^40", excess);
  }
  for (const GraphProblem::Edge& edge : problem.edges) {
    require(static_cast<std::size_t>(edge.from) < nodes && static_cast<std::size_t>(edge.to) < nodes,
            "an edge joins nodes {} and {}, but there are {}", edge.from, edge.to, nodes);
    require(std::min(edge.forward, edge.backward) >= 0 && std::max(edge.forward, edge.backward) <= kMaxCapacity,
            "capacities must lie between 0 and {}", kMaxCapacity);
  }
}

}  // namespace

struct GraphCut::Memory {
  std::vector<std::int64_t> excess;
  std::vector<std::uint32_t> first, filled;
  std::vector<StoredArc> arcs;
  PathSearch<ResidualGraph> search;
  Sides sides;

  /// Sorts arcs by their tail. On the way, opposite excess at the two ends of an edge cancels as far as it can.
  void load(const GraphProblem& problem) {
    excess = problem.excess;
    first.assign(excess.size() + 1, 0);
    for (const GraphProblem::Edge& edge : problem.edges) {
      ++first[edge.from + 1];
      ++first[edge.to + 1];
    }
    std::partial_sum(first.begin(), first.end(), first.begin());
    filled = first;
    arcs.resize(first.back());
    for (const auto& [from, to, forward, backward] : problem.edges) {
      const std::int64_t along = std::clamp<std::int64_t>(std::min(excess[from], -excess[to]), 0, forward);
      const std::int64_t against = std::clamp<std::int64_t>(std::min(excess[to], -excess[from]), 0, backward);
      const auto flow = static_cast<Capacity>(along - against);
      excess[from] -= flow;
      excess[to] += flow;
      const std::uint32_t out = filled[from]++;
      const std::uint32_t back = filled[to]++;
      arcs[out] = {to, back, forward - flow};
      arcs[back] = {from, out, backward + flow};
    }
  }
};

GraphCut::GraphCut() : memory_(std::make_unique<Memory>()) {}
GraphCut::~GraphCut() = default;
GraphCut::GraphCut(GraphCut&&) noexcept = default;
GraphCut& GraphCut::operator=(GraphCut&&) noexcept = default;

const Sides& GraphCut::solve(const GraphProblem& problem) {
  validate(problem);
  Memory& memory = *memory_;
  memory.load(problem);

  const int nodes = static_cast<int>(memory.excess.size());
  memory.search.reset(nodes);
  std::int8_t* forests = memory.search.forests();
  for (int node = 0; node < nodes; ++node) {
    forests[node] = static_cast<std::int8_t>((memory.excess[node] > 0) - (memory.excess[node] < 0));
    if (forests[node] > 0) memory.search.activate(node);
  }
  memory.search.run({memory.excess.data(), memory.first.data(), memory.arcs.data()});

  memory.sides.resize(nodes);
  std::transform(forests, forests + nodes, memory.sides.begin(), [](std::int8_t forest) { return forest > 0; });
  return memory.sides;
}

}  // namespace terracut
