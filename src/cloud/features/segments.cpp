#include "features/segments.hpp"

#include <numeric>

namespace terracut {
namespace {

/// Joins touching voxels for which `belong_together` holds.
template <class BelongTogether>
std::vector<int> roots_of(const Level& level, BelongTogether belong_together) {
  std::vector<int> roots(level.shapes.size());
  std::iota(roots.begin(), roots.end(), 0);
  const auto find = [&](int voxel) {
    while (roots[voxel] != voxel) voxel = roots[voxel] = roots[roots[voxel]];
    return voxel;
  };
  visit_neighbourhoods(level.keys, 0, static_cast<int>(roots.size()),
                       [&](int voxel, const std::array<CellRun, 9>& runs) {
                         for (const auto [first, end] : runs) {
                           for (int other = first; other < std::min(end, voxel); ++other) {
                             if (roots[other] == roots[voxel] || !belong_together(voxel, other)) continue;
                             const int one = find(voxel);
                             const int two = find(other);
                             roots[std::max(one, two)] = std::min(one, two);
                           }
                         }
                       });
  for (int& root : roots) root = roots[root];
  return roots;
}

/// Sums over the voxels of a segment, or of a part of one.
struct Sums {
  Moments moments;
  float low = HUGE_VALF;
  float high = -HUGE_VALF;
  float roughness = 0;
  float level = 0;

  void add(const Sums& other) {
    moments += other.moments;
    low = std::min(low, other.low);
    high = std::max(high, other.high);
    roughness += other.roughness;
    level += other.level;
  }

  Segments::Segment as_segment() const {
    const Eigen::Matrix<double, 10, 1> means = moments.sums / moments.sums[0];
    const double xx = means[4] - means[1] * means[1];
    const double yy = means[7] - means[2] * means[2];
    const double lean = std::hypot((xx - yy) / 2, means[5] - means[1] * means[2]);
    const auto count = static_cast<float>(moments.sums[0]);
    const auto spread = [&](double sign) {
      return static_cast<float>(std::sqrt(std::max(0.0, (xx + yy) / 2 + sign * lean)));
    };
    return {count, low, high, spread(-1), spread(1), roughness / count, level / count};
  }
};

Segments measure(const Level& level, const std::vector<int>& roots, int block_shift) {
  // A part is what one block holds of one segment. Its key is the segment's root, and then the block's x and y.
  const int bits = kCellBits - block_shift + 1;
  int segments = 0;
  std::vector<int> numbers(roots.size());
  std::vector<CellKey> keys(roots.size());
  for (std::size_t voxel = 0; voxel < keys.size(); ++voxel) {
    numbers[voxel] = roots[voxel] == static_cast<int>(voxel) ? segments++ : numbers[roots[voxel]];
    const CellKey column = level.keys[voxel] >> kCellBits;
    keys[voxel] = (CellKey{numbers[voxel]} << bits | column >> kCellBits >> block_shift) << bits |
                  (column % kCellsPerAxis) >> block_shift;
  }
  Cells parts = Cells::of(keys);
  std::vector<Sums> sums(parts.keys.size());
  for (std::size_t voxel = 0; voxel < keys.size(); ++voxel) {
    const Shape& shape = level.shapes[voxel];
    sums[parts.of_item[voxel]].add(
        {Moments::of(shape.mean), level.lows[voxel], level.highs[voxel], shape.roughness(), shape.normal.z()});
  }
  Segments result{std::move(parts.of_item)};
  std::array<std::size_t, 3> firsts{};
  for (const CellKey key : parts.keys) {
    Sums around;
    for (int side = 0; side < 3; ++side) {
      const CellKey middle = key + (side - 1) * (CellKey{1} << bits);
      while (firsts[side] < sums.size() && parts.keys[firsts[side]] < middle - 1) ++firsts[side];
      for (std::size_t part = firsts[side]; part < sums.size() && parts.keys[part] <= middle + 1; ++part)
        around.add(sums[part]);
    }
    result.segments.push_back(around.as_segment());
  }
  return result;
}

}  // namespace

Segments Segments::of(const Level& level, int block_shift) {
  std::vector<std::uint8_t> smooth(level.shapes.size());
  std::ranges::transform(level.shapes, smooth.begin(), [](const Shape& shape) { return shape.roughness() < 0.2F; });
  return measure(level,
                 roots_of(level,
                          [&](int a, int b) {
                            return smooth[a] == smooth[b] &&
                                   (!smooth[a] || std::abs(level.shapes[a].normal.dot(level.shapes[b].normal)) > 0.97F);
                          }),
                 block_shift);
}

}  // namespace terracut
