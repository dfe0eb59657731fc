#include "terracut/network/inference.hpp"

#include <gmock/gmock.h>

#include "support/random_scene.hpp"
#include "terracut/base/error.hpp"
#include "terracut/network/relaxation.hpp"

namespace terracut {
namespace {

double best_score(const Graph& graph, const Potentials& potentials) {
  return best_by_enumeration(graph.nodes(), potentials.classes,
                             [&](const Labels& labels) { return total_score(graph, potentials, labels); });
}

TEST(Inference, IsExactForTwoClassesOnGridsAndGraphs) {
  Random random(1);
  Inference inference;
  for (int trial = 0; trial < 200; ++trial) {
    const auto graph =
        trial % 2 == 0 ? Graph::grid(1 + trial % 5, 1 + trial % 3) : random_graph(10, trial % 20, random);
    const Potentials potentials = random_potentials(*graph, 2, random);
    ASSERT_NEAR(total_score(*graph, potentials, inference.best_labels(*graph, potentials)),
                best_score(*graph, potentials), 1e-4);
  }
}

TEST(Inference, LeavesNoExpansionMoveThatGains) {
  Random random(2);
  Inference inference;
  for (int trial = 0; trial < 60; ++trial) {
    const auto graph = random_graph(9, 16, random);
    const Potentials potentials = random_potentials(*graph, 4, random);
    const Labels found = inference.best_labels(*graph, potentials);
    for (Label target = 0; target < 4; ++target) {
      const double after_move = best_by_enumeration(graph->nodes(), 2, [&](const Labels& moves) {
        Labels labels = found;
        for (std::size_t node = 0; node < labels.size(); ++node) labels[node] = moves[node] ? target : labels[node];
        return total_score(*graph, potentials, labels);
      });
      ASSERT_NEAR(total_score(*graph, potentials, found), after_move, 1e-4);
    }
  }
}

TEST(Inference, GivesTiesToTheLastClass) {
  const auto grid = Graph::grid(3, 2);
  const Potentials flat{2, std::vector<float>(12), std::vector<float>(14, 1)};
  EXPECT_EQ(Inference().best_labels(*grid, flat), Labels(6, 1));
}

TEST(Inference, RefusesBadPotentials) {
  const Graph pair(2, {{0, 1}});
  Inference inference;
  EXPECT_THROW(inference.best_labels(pair, {2, {0, NAN, 0, 0}, {0, 0}}), ArgumentError);
  EXPECT_THROW(inference.best_labels(pair, {2, {0, INFINITY, 0, 0}, {0, 0}}), ArgumentError);
  EXPECT_THROW(inference.best_labels(pair, {2, {0, 0, 0, 0}, {0, -1}}), ArgumentError);
  EXPECT_THROW(inference.best_labels(pair, {2, {0, 0, 0}, {0, 0}}), ArgumentError);
  EXPECT_THROW(Graph(2, {{0, 2}}), ArgumentError);
}

TEST(Relaxation, IsTightForTwoClasses) {
  Random random(3);
  for (int trial = 0; trial < 20; ++trial) {
    const auto graph = random_graph(10, 18, random);
    const Potentials potentials = random_potentials(*graph, 2, random);
    const Relaxation relaxation = solve_relaxation(*graph, potentials, 0);
    EXPECT_NEAR(relaxation.bound, best_score(*graph, potentials), 1e-5);
    EXPECT_NEAR(relaxation.score, relaxation.bound, 1e-5);
  }
}

TEST(Relaxation, BoundsEnumeration) {
  Random random(4);
  for (int trial = 0; trial < 20; ++trial) {
    const auto graph = random_graph(7, 14, random);
    const Potentials potentials = random_potentials(*graph, 3, random);
    const Relaxation relaxation = solve_relaxation(*graph, potentials, 0);
    EXPECT_GE(relaxation.bound + 1e-5, best_score(*graph, potentials));
    EXPECT_DOUBLE_EQ(relaxation.score, total_score(*graph, potentials, relaxation.labels));
  }
}

/// Expansion loses at most twice what the optimum loses against the ideal, in which every node and edge has its way.
TEST(Relaxation, ExpansionIsWithinItsBound) {
  constexpr int kClasses = 5;
  Random random(5);
  for (int trial = 0; trial < 10; ++trial) {
    const auto graph = random_graph(80, 200, random);
    Potentials potentials = random_potentials(*graph, kClasses, random);
    double ideal = 0;
    for (auto row = potentials.scores.begin(); row != potentials.scores.end(); row += kClasses) {
      ideal += *std::max_element(row, row + kClasses);
    }
    for (auto row = potentials.rewards.begin(); row != potentials.rewards.end(); row += kClasses) {
      ideal += *std::max_element(row, row + kClasses);
    }
    const double bound = solve_relaxation(*graph, potentials, 0).bound;
    const double expanded = total_score(*graph, potentials, Inference().best_labels(*graph, potentials));
    EXPECT_LE(expanded, bound + 1e-5);
    EXPECT_LE(ideal - expanded, 2 * (ideal - bound));
    EXPECT_GE(expanded, 0.95 * bound);
  }
}

TEST(Relaxation, RefusesLargeProblemsAndNamesTheWayOut) {
  Random random(6);
  const auto grid = Graph::grid(200, 200);
  const Potentials potentials = random_potentials(*grid, 2, random);
  EXPECT_THAT([&] { solve_relaxation(*grid, potentials, 0); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("--inference cut")));
}

}  // namespace
}  // namespace terracut
