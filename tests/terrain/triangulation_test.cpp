#include "terracut/terrain/triangulation.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "terracut/base/random.hpp"
#include "terracut/terrain/morphology.hpp"

namespace terracut {
namespace {

/// On a coarse lattice, so that many are in a line, on a circle, or at one place.
std::vector<TerrainPoint> scattered(std::size_t count, std::size_t lattice, Random& random) {
  std::vector<TerrainPoint> points(count);
  for (TerrainPoint& point : points) {
    point = {static_cast<float>(random.below(lattice)) / 4, static_cast<float>(random.below(lattice)) / 4, 0};
    point.z = 2 * point.x - point.y;
  }
  return points;
}

auto edges_by_place(const Triangulation& surface) {
  std::set<std::set<std::pair<float, float>>> edges;
  const auto place = [&](int at) { return std::pair(surface.points()[at].x, surface.points()[at].y); };
  for (const auto [from, to] : surface.edges()) edges.insert({place(from), place(to)});
  return edges;
}

double circle_test(const std::array<TerrainPoint, 3>& corners, const TerrainPoint& point) {
  double sum = 0;
  for (int at = 0; at < 3; ++at) {
    const auto x = [&](int next) { return double{corners[(at + next) % 3].x} - point.x; };
    const auto y = [&](int next) { return double{corners[(at + next) % 3].y} - point.y; };
    sum += (x(0) * x(0) + y(0) * y(0)) * (x(1) * y(2) - x(2) * y(1));
  }
  return sum;
}

TEST(Triangulation, CirclesAreEmptyAndAPlaneIsKept) {
  Random random(1);
  for (const std::size_t lattice : {12, 40, 400}) {
    const Triangulation surface(scattered(300, lattice, random));
    int inside = 0;
    for (const TerrainPoint& query : scattered(200, lattice, random)) {
      const auto [a, b, c] = surface.corners_at(query.x, query.y);
      if (std::min({a, b, c}) == Triangulation::kOutside) continue;
      ++inside;
      EXPECT_NEAR(surface.height_at(query.x, query.y), query.z, 1e-3);
      const auto& points = surface.points();
      for (const TerrainPoint& point : points) ASSERT_LE(circle_test({points[a], points[b], points[c]}, point), 0);
    }
    EXPECT_GT(inside, 120);
  }
}

TEST(Triangulation, TheOrderOfPointsDoesNotMatter) {
  Random random(2);
  std::vector<TerrainPoint> points = scattered(500, 20, random);
  const Triangulation first(points);
  std::ranges::reverse(points);
  EXPECT_EQ(edges_by_place(first), edges_by_place(Triangulation(points)));
}

TEST(Triangulation, NaturalNeighboursAreThoseThatANewPointWouldGet) {
  Random random(3);
  const std::vector<TerrainPoint> points = scattered(100, 4000, random);
  const Triangulation without(points);
  for (const TerrainPoint& query : scattered(30, 4000, random)) {
    std::vector<TerrainPoint> more = points;
    more.push_back(query);
    const Triangulation with(more);
    std::multiset<int> joined;
    for (const auto [from, to] : with.edges()) {
      if (to == std::ssize(points)) joined.insert(from);
    }
    for (const Triangulation* surface : {&without, &with}) {
      std::vector<int> found;
      surface->natural_neighbours(query.x, query.y, found);
      EXPECT_EQ(std::multiset(found.begin(), found.end()), joined);
    }
  }
}

TEST(Triangulation, FewPointsGiveTheNearestHeight) {
  EXPECT_TRUE(std::isnan(Triangulation({}).height_at(1, 1)));
  EXPECT_EQ(Triangulation({{1, 1, 5}}).height_at(9, 2), 5);
  EXPECT_EQ(Triangulation({{0, 0, 0}, {4, 0, 8}}).height_at(1, 1), 2);
}

TEST(Morphology, ErosionIsTheLeastInEachSquare) {
  Random random(4);
  Grid<float> grid(37, 23);
  for (float& value : grid.values) value = random.uniform();
  for (const int radius : {1, 2, 5, 16, 64}) {
    Grid<float> eroded = grid;
    erode(eroded, radius / 2);
    erode(eroded, radius, radius / 2);
    grid.around(0, 0, 99, [&](float, int column, int row) {
      float least = 1;
      grid.around(column, row, radius, [&](float value, int, int) { least = std::min(least, value); });
      ASSERT_EQ(eroded.at(column, row), least);
    });
  }
}

}  // namespace
}  // namespace terracut
