// expansion MODEL CLOUD... races our K-class inference against expansion moves on BK, on one thread.
// It prints both times in ms, and then both energies.

#include "program.hpp"
#include "support/bk_cut.hpp"
#include "terracut/cloud/classifier.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/io/model_file.hpp"
#include "terracut/network/inference.hpp"

namespace terracut {
namespace {

/// How far a labelling falls short of each node's best score and each edge's best reward. No labelling is below 0.
double energy_of(const ScanNetwork& network, const Labels& labels) {
  const Potentials& potentials = network.potentials;
  double best = 0;
  for (const std::vector<float>* values : {&potentials.scores, &potentials.rewards}) {
    for (auto row = values->begin(); row != values->end(); row += potentials.classes)
      best += *std::max_element(row, row + potentials.classes);
  }
  return best - total_score(*network.graph, potentials, labels);
}

/// The usual construction, without the nodes that have the target's label already. Returns how many changed.
std::size_t expand_on_bk(const ScanNetwork& network, Label target, BkCut& cut, GraphProblem& move, Labels& labels) {
  const std::size_t classes = network.potentials.classes;
  const auto whole = [](float value) { return static_cast<Capacity>(value * 16384); };
  std::vector<int> place(labels.size(), -1);
  move.excess.clear();
  move.edges.clear();
  for (std::size_t node = 0; node < labels.size(); ++node) {
    if (labels[node] == target) continue;
    const float* scores = &network.potentials.scores[node * classes];
    place[node] = static_cast<int>(move.excess.size());
    move.excess.push_back(2 * whole(scores[target] - scores[labels[node]]));
  }
  const float* rewards = network.potentials.rewards.data();
  for (const auto [from, to] : network.graph->edges()) {
    const Capacity if_moved = whole(rewards[target]);
    const Capacity if_kept = labels[from] == labels[to] ? whole(rewards[labels[from]]) : 0;
    rewards += classes;
    const bool both = place[from] >= 0 && place[to] >= 0;
    if (both) move.edges.push_back({place[from], place[to], if_moved + if_kept, if_moved + if_kept});
    for (const int end : {place[from], place[to]}) {
      if (end >= 0) move.excess[end] += both ? if_moved - if_kept : 2 * if_moved;
    }
  }
  const Sides& sides = cut.solve(move);
  for (std::size_t node = 0; node < labels.size(); ++node) {
    if (place[node] >= 0 && sides[place[node]] != 0) labels[node] = target;
  }
  return std::ranges::count(sides, 1);
}

/// The labels after each round, until one changes nothing, with the time up to then.
std::vector<std::pair<double, Labels>> rounds_on_bk(const ScanNetwork& network) {
  Stopwatch watch;
  BkCut cut(static_cast<int>(network.graph->nodes()), static_cast<int>(network.graph->edges().size()));
  GraphProblem move;
  Labels labels = best_of_each(network.potentials.classes, network.potentials.scores);
  std::vector<std::pair<double, Labels>> rounds;
  for (std::size_t changed = 1; changed > 0 && rounds.size() < 10;) {
    changed = 0;
    for (int target = 0; target < network.potentials.classes; ++target)
      changed += expand_on_bk(network, target, cut, move, labels);
    rounds.emplace_back(watch.lap_ms() + (rounds.empty() ? 0 : rounds.back().first), labels);
  }
  return rounds;
}

}  // namespace

void bench(std::span<const Path> arguments) {
  const Classifier classifier(std::get<CloudModel>(read_model(arguments[0]).model));
  std::array<double, 4> sums{};
  for (const Path& path : arguments.subspan(1)) {
    const ScanNetwork network = classifier.network_of(CloudFile(path).read().cloud);
    std::vector<double> our_ms;
    std::vector<double> their_ms;
    for (int repeat = 0; repeat < 3; ++repeat) {
      Stopwatch watch;
      const Labels ours = Inference().best_labels(*network.graph, network.potentials);
      our_ms.push_back(watch.lap_ms());
      // The peer is charged only up to the first round that is within 0.1% of its last.
      const auto rounds = rounds_on_bk(network);
      const double lowest = energy_of(network, rounds.back().second);
      their_ms.push_back(std::ranges::find_if(rounds, [&](const auto& round) {
                           return energy_of(network, round.second) <= 1.001 * lowest;
                         })->first);
      if (repeat > 0) continue;
      sums[2] += energy_of(network, ours);
      sums[3] += lowest;
    }
    sums[0] += quantile(our_ms, 0.5);
    sums[1] += quantile(their_ms, 0.5);
  }
  fmt::print("{}\t{}\t{}\t{}\n", sums[0], sums[1], sums[2], sums[3]);
}

}  // namespace terracut
