#include "hard_constraints.hpp"

#include <cmath>

#include "terracut/cut/graph_cut.hpp"

namespace terracut {
namespace {

/// Values under this share of the largest keep fewer than 8 of the 22 bits.
constexpr float kErased = 1.0F / (1 << 14);
/// Where values come from one distribution, about 1 in 256 of those under this share is erased.
constexpr float kSmall = 1.0F / (1 << 6);
constexpr std::size_t kFewSmall = 100;
constexpr std::size_t kManyErased = 10;

std::size_t count_under(std::span<const float> values, float limit) {
  std::uint32_t count = 0;
  for (const float value : values)
    count += static_cast<std::uint32_t>(value != 0) & static_cast<std::uint32_t>(std::abs(value) < limit);
  return count;
}

/// The cut whose source side is the best set of nodes to change to `target`.
DoubleGraphProblem move_to(Label target, const Graph& graph, const Potentials& potentials, const Labels& labels) {
  const std::size_t classes = potentials.classes;
  DoubleGraphProblem move{std::vector<double>(labels.size())};
  for (std::size_t node = 0; node < labels.size(); ++node) {
    const float* scores = &potentials.scores[node * classes];
    move.excess[node] = 2 * (double{scores[target]} - scores[labels[node]]);
  }
  const float* rewards = potentials.rewards.data();
  for (const auto [from, to] : graph.edges()) {
    const double if_moved = rewards[target];
    const double if_kept = labels[from] == labels[to] ? rewards[labels[from]] : 0;
    rewards += classes;
    if (labels[from] != target && labels[to] != target) {
      // As in the fast cut: doubled, the two rewards are an edge of their sum, and their difference at both ends.
      move.edges.push_back({from, to, if_moved + if_kept, if_moved + if_kept});
      for (const int end : {from, to}) move.excess[end] += if_moved - if_kept;
    } else if (labels[from] != labels[to]) {
      move.excess[labels[from] == target ? to : from] += 2 * if_moved;
    }
  }
  return move;
}

}  // namespace

bool has_hard_constraints(const Potentials& potentials, float largest) {
  const std::size_t small = count_under(potentials.scores, kSmall * largest);
  if (kManyErased * count_under(potentials.scores, kErased * largest) > small) return true;
  // Seeds alone: every score is 0 or huge, and the rewards decide the rest.
  return kFewSmall * small < potentials.scores.size() &&
         2 * count_under(potentials.rewards, kErased * largest) > potentials.rewards.size();
}

Labels best_labels_in_doubles(const Graph& graph, const Potentials& potentials, int max_rounds,
                              const Progress& progress) {
  // From one class everywhere, the ends of a huge edge never differ, so its reward is never added to a small score.
  Labels labels(graph.nodes(), static_cast<Label>(potentials.classes - 1));
  Labels before;
  for (int round = 0; round < max_rounds && labels != before; ++round) {
    before = labels;
    for (int target = 0; target < potentials.classes; ++target) {
      progress.check();
      const Sides moved = cut_in_doubles(move_to(static_cast<Label>(target), graph, potentials, labels));
      for (std::size_t node = 0; node < labels.size(); ++node)
        labels[node] = moved[node] ? static_cast<Label>(target) : labels[node];
    }
  }
  return labels;
}

}  // namespace terracut
