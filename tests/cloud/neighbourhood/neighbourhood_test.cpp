#include <gtest/gtest.h>

#include <set>

#include "features/describer.hpp"
#include "neighbourhood/nearest_nodes.hpp"
#include "neighbourhood/pyramid.hpp"
#include "support/vector_targets.hpp"
#include "terracut/base/random.hpp"

namespace terracut {
namespace {

Nodes random_nodes() {
  Random random(1);
  Scan scan;
  for (int point = 0; point < 3000; ++point)
    scan.points.push_back({random.uniform(0, 30), random.uniform(0, 20), random.uniform(0, 6)});
  return Nodes::of(scan, 1);
}

Eigen::Array3i voxel_of(const Vector& position, int level) { return (position / (1 << level)).cast<int>(); }

TEST(Cells, SortsAndMergesAsASetDoes) {
  Random random(2);
  std::vector<CellKey> keys(5000);
  for (CellKey& key : keys)
    key = cell_key(random.below(20) << 14U, random.below(9), kCellsPerAxis - 1 - random.below(30));
  const std::set<CellKey> distinct(keys.begin(), keys.end());
  const Cells cells = Cells::of(keys);
  ASSERT_TRUE(std::ranges::equal(cells.keys, distinct));
  for (std::size_t item = 0; item < keys.size(); ++item) ASSERT_EQ(cells.keys[cells.of_item[item]], keys[item]);
}

TEST(Pyramid, EqualsASearchOverAllNodes) {
  const Nodes nodes = random_nodes();
  const std::vector<Level> pyramid = build_pyramid(nodes, 4);
  for (int node = 0; node < std::ssize(nodes.positions); node += 7) {
    for (int index = 0, voxel = node; index < 4; ++index) {
      Moments around;
      double lowest = HUGE_VAL;
      for (const Vector& other : nodes.positions) {
        const Eigen::Array3i gap = (voxel_of(other, index) - voxel_of(nodes.positions[node], index)).abs();
        if (gap.maxCoeff() <= 1) around += Moments::of(other);
        if (gap.head<2>().maxCoeff() <= 1) lowest = std::min(lowest, other.z());
      }
      const Level& level = pyramid[index];
      ASSERT_EQ(level.shapes[voxel].count, around.sums[0]);
      ASSERT_LT((level.shapes[voxel].spread - Shape::of(around).spread).norm(), 1e-3);
      ASSERT_NEAR(level.columns[level.stacks[voxel].column].low_around, lowest, 1e-4);
      if (index < 3) voxel = level.parents[voxel];
    }
  }
}

/// From solid at the origin to lonely far from it.
Points thinning_points(int count) {
  Random random(3);
  Points points(count);
  for (Vector& point : points)
    point = std::exp(random.uniform(1, 4.5F)) * Vector{random.uniform(), random.uniform(), random.uniform()};
  return points;
}

std::vector<double> squared_distances(const Points& points, const Vector& from) {
  std::vector<double> distances;
  for (const Vector& point : points) distances.push_back((point - from).squaredNorm());
  std::ranges::sort(distances);
  return distances;
}

TEST(NearestNodes, EqualASearchOverAllNodes) {
  for (const int count : {1, 4, 2000}) {
    const Nodes nodes = Nodes::of({.points = thinning_points(count)}, 1);
    for_each_vector_target([&] {
      const std::vector<Nearest> nearest = nearest_nodes(nodes, {});
      for (std::size_t node = 0; node < nodes.size(); node += 3) {
        const std::vector<double> expected = squared_distances(nodes.positions, nodes.positions[node]);
        for (std::size_t rank = 1; const int other : nearest[node]) {
          ASSERT_EQ(other < 0, rank >= nodes.size());
          if (other < 0) continue;
          ASSERT_NEAR((nodes.positions[other] - nodes.positions[node]).squaredNorm(), expected[rank++], 1e-3);
        }
      }
    });
  }
}

TEST(PointSpacing, EqualsASearchOverAllPoints) {
  Points points = thinning_points(64 * 30);
  std::ranges::sort(points, {}, [](const Vector& point) { return point.x(); });
  std::vector<double> gaps;
  for (std::size_t probe = 0; probe < points.size(); probe += 30)
    gaps.push_back(squared_distances(points, points[probe])[1]);
  std::ranges::sort(gaps);
  EXPECT_DOUBLE_EQ(point_spacing(points), std::sqrt(gaps[32]));
}

TEST(ScanGraph, JoinsEachNodeToItsNearestAndAlongTheMeshOnce) {
  Nodes nodes = random_nodes();
  const int last = static_cast<int>(nodes.size()) - 1;
  nodes.mesh_edges = {{0, last}, {0, last}};
  std::set<std::pair<int, int>> joined;
  for (const auto [from, to] : join_nodes(nodes)) ASSERT_TRUE(joined.insert(std::minmax(from, to)).second);
  EXPECT_TRUE(joined.contains({0, last}));
  for (int node = 0; node <= last; node += 11) {
    std::vector<std::size_t> order = Random(0).permutation(nodes.size());
    std::ranges::sort(
        order, {}, [&](std::size_t other) { return (nodes.positions[other] - nodes.positions[node]).squaredNorm(); });
    for (int rank = 1; rank <= 5; ++rank) ASSERT_TRUE(joined.contains(std::minmax<int>(node, order[rank])));
  }
}

}  // namespace
}  // namespace terracut
