#include "terracut/network/inference.hpp"

#include <algorithm>
#include <cmath>

#include "hard_constraints.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

constexpr int kMaxRounds = 8;
/// A round that changes fewer than one node in this many is the last. Another could gain only where two changes meet.
constexpr std::size_t kSettled = 20;

/// Turns potentials into whole capacities of up to 22 bits. A power of two adds no rounding of its own.
float capacity_scale(float largest) {
  int exponent = 0;
  std::frexp(std::max(largest, 1e-20F), &exponent);
  return std::ldexp(1.0F, 22 - exponent);
}

/// An edge that pays `source` if both ends are on the source side, and `sink` if neither is, equals (doubled, and up
/// to a constant) a cut edge of their sum, with their difference added to the excess of both ends.
struct SplitEdge {
  Capacity capacity;
  Capacity excess;

  SplitEdge(float source, float sink, float scale) {
    const auto on_source = static_cast<Capacity>(source * scale);
    const auto on_sink = static_cast<Capacity>(sink * scale);
    capacity = on_source + on_sink;
    excess = on_source - on_sink;
  }
};

Capacity doubled(float gain, float scale) { return 2 * static_cast<Capacity>(gain * scale); }

/// Adds `count` edges of a grid, from consecutive nodes to those `step` further on.
void add_edges(const float* rewards, float scale, int count, int step, Capacity* __restrict onward,
               Capacity* __restrict back, Capacity* excess) {
  for (int i = 0; i < count; ++i) {
    const SplitEdge edge(rewards[2 * i], rewards[2 * i + 1], scale);
    onward[i] = back[i + step] = edge.capacity;
    excess[i] += edge.excess;
  }
  for (int i = 0; i < count; ++i) excess[i + step] += SplitEdge(rewards[2 * i], rewards[2 * i + 1], scale).excess;
}

void round_grid(const Graph& grid, const Potentials& potentials, float scale, GridProblem& problem) {
  const int nodes = static_cast<int>(grid.nodes());
  const int width = grid.grid_width();
  problem.reset(width, nodes / width);
  const float* scores = potentials.scores.data();
  Capacity* excess = problem.excess.data();
  for (int node = 0; node < nodes; ++node) excess[node] = doubled(scores[2 * node] - scores[2 * node + 1], scale);

  const float* rewards = potentials.rewards.data();
  for (int start = 0; start < nodes; start += width, rewards += 2 * (width - 1)) {
    add_edges(rewards, scale, width - 1, 1, &problem.right[start], &problem.left[start], excess + start);
  }
  add_edges(rewards, scale, nodes - width, width, problem.down.data(), problem.up.data(), excess);
}

}  // namespace

void make_grid_problem(const Graph& grid, const Potentials& potentials, GridProblem& problem) {
  require(grid.grid_width() > 0 && potentials.classes == 2, "the grid cut takes two classes on a grid");
  round_grid(grid, potentials, capacity_scale(check_potentials(grid, potentials)), problem);
}

Labels best_labels(const Graph& graph, const Potentials& potentials) {
  thread_local Inference inference;
  return inference.best_labels(graph, potentials);
}

Labels Inference::best_labels(const Graph& graph, const Potentials& potentials, const Progress& progress) {
  const float largest = check_potentials(graph, potentials);
  if (has_hard_constraints(potentials, largest))
    return best_labels_in_doubles(graph, potentials, potentials.classes == 2 ? 1 : kMaxRounds, progress);
  const float scale = capacity_scale(largest);
  return graph.grid_width() > 0 && potentials.classes == 2 ? cut_grid(graph, potentials, scale)
                                                           : expand_all(graph, potentials, scale, progress);
}

Labels Inference::cut_grid(const Graph& graph, const Potentials& potentials, float scale) {
  round_grid(graph, potentials, scale, grid_problem_);
  Labels labels = grid_cut_.solve(grid_problem_);
  for (Label& label : labels) label ^= 1U;
  return labels;
}

Labels Inference::expand_all(const Graph& graph, const Potentials& potentials, float scale, const Progress& progress) {
  const std::size_t classes = potentials.classes;
  Labels labels = best_of_each(potentials.classes, potentials.scores);
  if (graph.edges().empty()) return labels;

  best_case_ = potentials.scores;
  const float* rewards = potentials.rewards.data();
  for (const auto [from, to] : graph.edges()) {
    for (std::size_t k = 0; k < classes; ++k) best_case_[from * classes + k] += rewards[k];
    for (std::size_t k = 0; k < classes; ++k) best_case_[to * classes + k] += rewards[k];
    rewards += classes;
  }
  mover_index_.assign(graph.nodes(), -1);
  unsure_.clear();
  for (std::size_t node = 0; node < labels.size(); ++node) {
    const float own = potentials.scores[node * classes + labels[node]];
    int rivals = best_case_[node * classes + labels[node]] > own ? -1 : 0;
    for (std::size_t k = 0; k < classes; ++k) rivals += best_case_[node * classes + k] > own;
    if (rivals > 0) unsure_.push_back(static_cast<int>(node));
  }

  // With two classes the energy is submodular, and one move each way reaches the optimum from any start.
  for (int round = 0; round < (classes == 2 ? 1 : kMaxRounds); ++round) {
    std::size_t changed = 0;
    for (std::size_t target = 0; target < classes; ++target) {
      progress.check();
      changed += expand(graph, potentials, scale, static_cast<Label>(target), labels);
    }
    if (changed <= graph.nodes() / kSettled) break;
  }
  return labels;
}

/// A node that would lose by changing, even if every neighbour that might change did so, stays out of the cut.
/// On learned networks that is nearly every node.
void Inference::find_movers(const Graph& graph, const Potentials& potentials, const Labels& labels, Label target) {
  const std::size_t classes = potentials.classes;
  movers_.clear();
  for (const int node : unsure_) {
    if (labels[node] != target &&
        best_case_[node * classes + target] > potentials.scores[node * classes + labels[node]]) {
      mover_index_[node] = 0;
      movers_.push_back(node);
    }
  }
  int kept = 0;
  for (const int node : movers_) {
    const Label own = labels[node];
    float gain = potentials.scores[node * classes + target] - potentials.scores[node * classes + own];
    for (const auto [other, edge] : graph.neighbours(node)) {
      const float* rewards = &potentials.rewards[edge * classes];
      const bool may_agree = mover_index_[other] >= 0 || labels[other] == target;
      gain += may_agree ? rewards[target] : labels[other] == own ? -rewards[own] : 0;
    }
    mover_index_[node] = gain > 0 ? kept : -1;
    if (gain > 0) movers_[kept++] = node;
  }
  movers_.resize(kept);
}

std::size_t Inference::expand(const Graph& graph, const Potentials& potentials, float scale, Label target,
                              Labels& labels) {
  find_movers(graph, potentials, labels, target);
  const std::size_t classes = potentials.classes;
  move_.excess.clear();
  move_.edges.clear();
  for (const int node : movers_) {
    const Label own = labels[node];
    const float* scores = &potentials.scores[node * classes];
    std::int64_t excess = doubled(scores[target] - scores[own], scale);
    for (const auto [other, edge] : graph.neighbours(node)) {
      const float* rewards = &potentials.rewards[edge * classes];
      const float if_kept = labels[other] == own ? rewards[own] : 0;
      if (mover_index_[other] < 0) {
        excess += doubled(labels[other] == target ? rewards[target] : -if_kept, scale);
        continue;
      }
      const SplitEdge split(rewards[target], if_kept, scale);
      excess += split.excess;
      if (other < node)
        move_.edges.push_back({mover_index_[other], mover_index_[node], split.capacity, split.capacity});
    }
    move_.excess.push_back(excess);
  }

  const Sides& sides = graph_cut_.solve(move_);
  std::size_t changed = 0;
  for (std::size_t index = 0; index < movers_.size(); ++index) {
    if (sides[index]) labels[movers_[index]] = target;
    changed += sides[index];
    mover_index_[movers_[index]] = -1;
  }
  return changed;
}

}  // namespace terracut
