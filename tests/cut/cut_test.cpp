#include <gtest/gtest.h>

#include <bit>

#include "support/bk_cut.hpp"
#include "support/vector_targets.hpp"
#include "terracut/base/error.hpp"
#include "terracut/base/random.hpp"
#include "terracut/cut/graph_cut.hpp"
#include "terracut/cut/grid_cut.hpp"

namespace terracut {
namespace {

GridProblem random_grid(int width, int height, int excess, int capacity, bool masked, Random& random) {
  GridProblem grid;
  grid.reset(width, height);
  for (Capacity& value : grid.excess) value = static_cast<int>(random.below(2 * excess + 1)) - excess;
  for (auto* plane : {&grid.right, &grid.left, &grid.down, &grid.up}) {
    for (Capacity& value : *plane) value = static_cast<int>(random.below(capacity + 1));
  }
  for (int node = 0; masked && node < width * height; ++node) grid.present.push_back(random.below(5) != 0);
  return grid;
}

/// Of the cheapest cuts, the one with the fewest nodes on the source side.
Sides enumerate(const GraphProblem& problem) {
  Sides best;
  std::pair<std::int64_t, int> lowest{INT64_MAX, 0};
  Sides sides(problem.excess.size());
  for (unsigned bits = 0; bits < 1U << sides.size(); ++bits) {
    for (std::size_t node = 0; node < sides.size(); ++node) sides[node] = (bits >> node) & 1U;
    if (const std::pair key{cut_cost(problem, sides), std::popcount(bits)}; key < lowest) {
      lowest = key;
      best = sides;
    }
  }
  return best;
}

TEST(GridCut, EqualsEnumerationOnEveryVectorTarget) {
  GridCut cut;
  for_each_vector_target([&] {
    Random random(1);
    for (int trial = 0; trial < 300; ++trial) {
      const int width = 1 + static_cast<int>(random.below(4));
      const int height = 1 + static_cast<int>(random.below(3));
      const GridProblem grid = random_grid(width, height, 6, 4, trial % 2 == 0, random);
      ASSERT_EQ(cut.solve(grid), enumerate(as_graph(grid))) << "trial " << trial;
    }
  });
}

TEST(GridCut, EqualsBkAtAnySizeAndStrength) {
  GridCut cut;
  for_each_vector_target([&] {
    Random random(2);
    for (int trial = 0; trial < 120; ++trial) {
      const int width = 1 + static_cast<int>(random.below(70));
      const int height = 1 + static_cast<int>(random.below(70));
      const GridProblem grid =
          random_grid(width, height, 1 << random.below(10), 1 << random.below(10), trial % 3 == 0, random);
      ASSERT_EQ(cut.solve(grid), bk_sides(as_graph(grid))) << "trial " << trial;
    }
  });
}

TEST(GridCut, DoesNotOverflowAtTheLargestCapacities) {
  Random random(3);
  GridProblem grid = random_grid(40, 40, 1, 1, false, random);
  const Sides expected = bk_sides(as_graph(grid));
  for (auto* plane : {&grid.excess, &grid.right, &grid.left, &grid.down, &grid.up}) {
    for (Capacity& value : *plane) value *= kMaxCapacity;
  }
  EXPECT_EQ(GridCut().solve(grid), expected);
  EXPECT_EQ(GraphCut().solve(as_graph(grid)), expected);
}

TEST(GridCut, RefusesBadProblemsAndThenStillWorks) {
  Random random(4);
  const GridProblem good = random_grid(5, 4, 5, 5, false, random);
  GridCut cut;
  GridProblem bad = good;
  bad.right[6] = -1;
  EXPECT_THROW(cut.solve(bad), ArgumentError);
  bad = good;
  bad.excess[3] = kMaxCapacity + 1;
  EXPECT_THROW(cut.solve(bad), ArgumentError);
  bad = good;
  bad.up.pop_back();
  EXPECT_THROW(cut.solve(bad), ArgumentError);
  EXPECT_TRUE(cut.solve({}).empty());
  EXPECT_EQ(cut.solve(good), bk_sides(as_graph(good)));
}

GraphProblem random_problem(int nodes, int edges, Random& random) {
  GraphProblem problem;
  const auto draw = [&](int bound) { return static_cast<int>(random.below(bound)); };
  for (int node = 0; node < nodes; ++node) problem.excess.push_back(draw(21) - 10);
  for (int edge = 0; edge < edges; ++edge) {
    const int from = draw(nodes);
    problem.edges.push_back({from, (from + 1 + draw(nodes - 1)) % nodes, draw(6), draw(6)});
  }
  return problem;
}

TEST(GraphCut, EqualsEnumeration) {
  Random random(5);
  GraphCut cut;
  for (int trial = 0; trial < 500; ++trial) {
    const GraphProblem problem = random_problem(2 + trial % 9, trial % 25, random);
    ASSERT_EQ(cut.solve(problem), enumerate(problem)) << "trial " << trial;
  }
}

TEST(GraphCut, EqualsBk) {
  Random random(6);
  GraphCut cut;
  for (int trial = 0; trial < 40; ++trial) {
    const GraphProblem problem = random_problem(2000, 200 * trial, random);
    ASSERT_EQ(cut.solve(problem), bk_sides(problem)) << "trial " << trial;
  }
}

TEST(GraphCut, RefusesBadProblems) {
  EXPECT_THROW(GraphCut().solve({{1, -1}, {{0, 2, 1, 1}}}), ArgumentError);
  EXPECT_THROW(GraphCut().solve({{1, -1}, {{0, 1, -1, 1}}}), ArgumentError);
  EXPECT_THROW(GraphCut().solve({{INT64_MAX}, {}}), ArgumentError);
}

}  // namespace
}  // namespace terracut
