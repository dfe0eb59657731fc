#include "segments.hpp"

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

Segments measure(const Level& level, std::vector<int> roots) {
  Segments result{std::move(roots)};
  std::vector<Moments> moments;
  for (int voxel = 0; voxel < std::ssize(result.of_voxel); ++voxel) {
    int& index = result.of_voxel[voxel];
    if (index == voxel) {
      result.segments.emplace_back();
      moments.emplace_back();
    }
    index = index == voxel ? static_cast<int>(moments.size()) - 1 : result.of_voxel[index];
    const Shape& shape = level.shapes[voxel];
    Segments::Segment& segment = result.segments[index];
    moments[index] += Moments::of(shape.mean);
    segment.low = std::min(segment.low, level.lows[voxel]);
    segment.high = std::max(segment.high, level.highs[voxel]);
    segment.roughness += shape.roughness();
    segment.level += shape.normal.z();
  }
  for (std::size_t index = 0; index < moments.size(); ++index) {
    Segments::Segment& segment = result.segments[index];
    const Eigen::Matrix<double, 10, 1> means = moments[index].sums / moments[index].sums[0];
    const double xx = means[4] - means[1] * means[1];
    const double yy = means[7] - means[2] * means[2];
    const double lean = std::hypot((xx - yy) / 2, means[5] - means[1] * means[2]);
    segment.count = static_cast<float>(moments[index].sums[0]);
    segment.width = static_cast<float>(std::sqrt(std::max(0.0, (xx + yy) / 2 - lean)));
    segment.length = static_cast<float>(std::sqrt(std::max(0.0, (xx + yy) / 2 + lean)));
    segment.roughness /= segment.count;
    segment.level /= segment.count;
  }
  return result;
}

}  // namespace

Segments Segments::of(const Level& level) {
  std::vector<std::uint8_t> smooth(level.shapes.size());
  std::ranges::transform(level.shapes, smooth.begin(), [](const Shape& shape) { return shape.roughness() < 0.2F; });
  return measure(level, roots_of(level, [&](int a, int b) {
                   return smooth[a] == smooth[b] &&
                          (!smooth[a] || std::abs(level.shapes[a].normal.dot(level.shapes[b].normal)) > 0.97F);
                 }));
}

}  // namespace terracut
