#include "neighbourhood/pyramid.hpp"

#include "terracut/base/fast_math.hpp"

namespace terracut {
namespace {

constexpr int kTexturedLevels = 4;

/// What is inside each voxel of a level.
struct Contents {
  std::vector<CellKey> keys;
  std::vector<Moments> moments;  ///< Empty at the first level, where a voxel holds just the node at its position.
  std::vector<float> lows, highs;
  Features sums;  ///< Of what becomes the level's means.
  std::span<const Vector> positions;

  Moments moments_of(std::size_t voxel) const {
    return moments.empty() ? Moments::of(positions[voxel]) : moments[voxel];
  }
};

void add_row(const Features& from, std::size_t row, float* sums) {
  for (int column = 0; column < from.dimension; ++column) sums[column] += from.row(row)[column];
}

Contents contents_of(const Nodes& nodes) {
  Contents contents{.keys = nodes.cells.keys,
                    .lows = std::vector<float>(nodes.size()),
                    .sums = nodes.attributes,
                    .positions = nodes.positions};
  std::ranges::transform(nodes.positions, contents.lows.begin(),
                         [](const Vector& position) { return static_cast<float>(position.z()); });
  contents.highs = contents.lows;
  return contents;
}

Contents merge(const Contents& fine, std::vector<int>& parents) {
  std::vector<CellKey> keys(fine.keys.size());
  std::ranges::transform(fine.keys, keys.begin(), parent_key);
  Cells cells = Cells::of(keys);
  const std::size_t count = cells.keys.size();
  Contents coarse{std::move(cells.keys), std::vector<Moments>(count), std::vector(count, HUGE_VALF),
                  std::vector(count, -HUGE_VALF), Features::dense(count, fine.sums.dimension)};
  parents = std::move(cells.of_item);
  for (std::size_t voxel = 0; voxel < parents.size(); ++voxel) {
    const int parent = parents[voxel];
    coarse.moments[parent] += fine.moments_of(voxel);
    coarse.lows[parent] = std::min(coarse.lows[parent], fine.lows[voxel]);
    coarse.highs[parent] = std::max(coarse.highs[parent], fine.highs[voxel]);
    add_row(fine.sums, voxel, coarse.sums.row(parent));
  }
  return coarse;
}

void find_shapes(const Contents& contents, Level& level) {
  level.shapes.resize(contents.keys.size());
  level.means = Features::dense(contents.keys.size(), contents.sums.dimension);
  for_each_neighbourhood(contents.keys, [&](int voxel, const std::array<CellRun, 9>& runs) {
    Moments around;
    float* means = level.means.row(voxel);
    for (const auto [first, end] : runs) {
      for (int other = first; other < end; ++other) {
        around += contents.moments_of(other);
        add_row(contents.sums, other, means);
      }
    }
    level.shapes[voxel] = Shape::of(around);
    for (float& mean : std::span(means, level.means.dimension)) mean /= level.shapes[voxel].count;
  });
}

/// Gives each node the kind of shape around it at this level, to be averaged at the coarser ones.
void add_texture(const Level& level, int index, Contents& contents) {
  Features texture = Features::dense(level.shapes.size(), 6);
  for (std::size_t voxel = 0; voxel < level.shapes.size(); ++voxel) {
    const Shape& shape = level.shapes[voxel];
    const float up = shape.normal.z();
    const float flat = std::max(0.0F, 1 - 4 * shape.roughness());
    const std::array kind = {shape.spread[0] / static_cast<float>(1 << index),
                             up,
                             shape.spread[1] / shape.spread[2],
                             flat * (1 - up),
                             flat * up * up,
                             rough_log2(shape.count)};
    const auto nodes = static_cast<float>(contents.moments_of(voxel).sums[0]);
    std::ranges::transform(kind, texture.row(voxel), [&](float value) { return nodes * value; });
  }
  contents.sums = Features::side_by_side(contents.sums, texture);
}

/// Returns the columns' keys.
std::vector<CellKey> find_stacks(const Contents& contents, Level& level) {
  const std::vector<CellKey>& keys = contents.keys;
  std::vector<CellKey> column_keys;
  level.stacks.reserve(keys.size());
  for (std::size_t first = 0, end = 1; first < keys.size(); first = end++) {
    while (end < keys.size() && keys[end] == keys[end - 1] + 1) ++end;
    if (column_keys.empty() || column_keys.back() != column_key(keys[first])) {
      column_keys.push_back(column_key(keys[first]));
      level.columns.push_back({.low = contents.lows[first]});
    }
    level.columns.back().high = contents.highs[end - 1];
    level.columns.back().voxels += static_cast<float>(end - first);
    level.stacks.resize(end, {static_cast<int>(column_keys.size()) - 1, contents.lows[first], contents.highs[end - 1]});
  }
  return column_keys;
}

/// The middle of up to nine values. Counting ranks has no branches to mispredict, as sorting has.
float median_of(const std::array<float, 12>& values, int count) {
  float median = -HUGE_VALF;
  for (int i = 0; i < count; ++i) {
    int below = 0;
    for (const float other : values) below += other < values[i];
    median = below <= (count - 1) / 2 ? std::max(median, values[i]) : median;
  }
  return median;
}

void find_columns(const Contents& contents, Level& level) {
  for_each_neighbourhood(find_stacks(contents, level), [&](int index, const std::array<CellRun, 9>& runs) {
    std::array<float, 12> lows{};
    lows.fill(HUGE_VALF);
    std::array<float, 12> highs = lows;
    int count = 0;
    for (const auto [first, end] : runs) {
      if (first == end) continue;
      lows[count] = level.columns[first].low;
      highs[count++] = level.columns[first].high;
    }
    Column& column = level.columns[index];
    column.low_around = std::ranges::min(lows);
    column.high_around = *std::max_element(highs.begin(), highs.begin() + count);
    column.usual_low = median_of(lows, count);
    column.usual_high = median_of(highs, count);
    column.columns_around = static_cast<float>(count);
  });
}

}  // namespace

std::vector<Level> build_pyramid(const Nodes& nodes, int levels, const Progress& progress) {
  std::vector<Level> pyramid(levels);
  Contents contents = contents_of(nodes);
  for (int index = 0; index < levels; ++index) {
    Level& level = pyramid[index];
    progress.check();
    find_shapes(contents, level);
    progress.check();
    find_columns(contents, level);

    if (index < kTexturedLevels) add_texture(level, index, contents);
    Contents coarser = index + 1 < levels ? merge(contents, level.parents) : Contents();
    level.keys = std::move(contents.keys);
    level.lows = std::move(contents.lows);
    level.highs = std::move(contents.highs);
    contents = std::move(coarser);
  }
  return pyramid;
}

}  // namespace terracut
