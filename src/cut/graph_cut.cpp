#include "terracut/cut/graph_cut.hpp"

#include <algorithm>
#include <numeric>

#include "path_search.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

template <class FlowType, class ExcessType>
struct ResidualGraph {
  using Arc = std::uint32_t;
  using Flow = FlowType;
  using Excess = ExcessType;
  struct StoredArc {
    int head;
    Arc reverse;
    Flow capacity;
  };

  Excess* excesses;
  const Arc* first;
  StoredArc* arcs;

  Excess& excess(int node) const { return excesses[node]; }
  Arc first_arc(int node) const { return first[node]; }
  Arc end_arc(int node) const { return first[node + 1]; }
  int head(int /*node*/, Arc arc) const { return arcs[arc].head; }
  Arc reverse(Arc arc) const { return arcs[arc].reverse; }
  Flow& capacity(int /*node*/, Arc arc) const { return arcs[arc].capacity; }
};

template <class Problem, class Flow, class Excess>
void validate(const Problem& problem, Flow max_capacity, Excess max_excess) {
  const std::size_t nodes = problem.excess.size();
  require(nodes <= kMaxCutNodes && problem.edges.size() <= 4 * kMaxCutNodes, "the graph is too large to cut");
  for (const Excess excess : problem.excess) {
    require(excess >= -max_excess && excess <= max_excess, "an excess of {} is beyond {}", excess, max_excess);
  }
  for (const auto& edge : problem.edges) {
    require(static_cast<std::size_t>(edge.from) < nodes && static_cast<std::size_t>(edge.to) < nodes,
            "an edge joins nodes {} and {}, but there are {}", edge.from, edge.to, nodes);
    require(edge.forward >= 0 && edge.backward >= 0 && std::max(edge.forward, edge.backward) <= max_capacity,
            "capacities must lie between 0 and {}", max_capacity);
  }
}

template <class Flow, class Excess>
class Solver {
 public:
  template <class Problem>
  const Sides& solve(const Problem& problem) {
    load(problem);
    const int nodes = static_cast<int>(excess_.size());
    search_.reset(nodes);
    std::int8_t* forests = search_.forests();
    for (int node = 0; node < nodes; ++node) {
      forests[node] = static_cast<std::int8_t>((excess_[node] > 0) - (excess_[node] < 0));
      if (forests[node] > 0) search_.activate(node);
    }
    search_.run({excess_.data(), first_.data(), arcs_.data()});

    sides_.resize(nodes);
    std::transform(forests, forests + nodes, sides_.begin(), [](std::int8_t forest) { return forest > 0; });
    return sides_;
  }

 private:
  using Residual = ResidualGraph<Flow, Excess>;

  /// Sorts arcs by their tail. On the way, opposite excess at the two ends of an edge cancels as far as it can.
  template <class Problem>
  void load(const Problem& problem) {
    excess_ = problem.excess;
    first_.assign(excess_.size() + 1, 0);
    for (const auto& edge : problem.edges) {
      ++first_[edge.from + 1];
      ++first_[edge.to + 1];
    }
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    filled_ = first_;
    arcs_.resize(first_.back());
    for (const auto& [from, to, forward, backward] : problem.edges) {
      const auto along = std::clamp<Excess>(std::min(excess_[from], -excess_[to]), 0, forward);
      const auto against = std::clamp<Excess>(std::min(excess_[to], -excess_[from]), 0, backward);
      const auto flow = static_cast<Flow>(along - against);
      excess_[from] -= flow;
      excess_[to] += flow;
      const std::uint32_t out = filled_[from]++;
      const std::uint32_t back = filled_[to]++;
      arcs_[out] = {to, back, forward - flow};
      arcs_[back] = {from, out, backward + flow};
    }
  }

  std::vector<Excess> excess_;
  std::vector<std::uint32_t> first_, filled_;
  std::vector<typename Residual::StoredArc> arcs_;
  PathSearch<Residual> search_;
  Sides sides_;
};

}  // namespace

struct GraphCut::Memory : Solver<Capacity, std::int64_t> {};

GraphCut::GraphCut() : memory_(std::make_unique<Memory>()) {}
GraphCut::~GraphCut() = default;
GraphCut::GraphCut(GraphCut&&) noexcept = default;
GraphCut& GraphCut::operator=(GraphCut&&) noexcept = default;

const Sides& GraphCut::solve(const GraphProblem& problem) {
  validate(problem, kMaxCapacity, kMaxExcess);
  return memory_->solve(problem);
}

Sides cut_in_doubles(const DoubleGraphProblem& problem) {
  constexpr double kLargest = 1e301;  // Sums of a few stay finite.
  validate(problem, kLargest, kLargest);
  return Solver<double, double>().solve(problem);
}

}  // namespace terracut
