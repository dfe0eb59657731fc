#include "neighbourhood/nearest_nodes.hpp"

#include <numeric>

#include "neighbourhood/point_index.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neighbourhood/nearest_nodes.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace terracut::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int kLanes = 8;
/// A block is 3x3x3 cells of up to 4x4x4 voxels.
constexpr int kPlaceBits = 11;
constexpr int kRoom = 1 << kPlaceBits;
/// A rank is a squared distance in these parts of a cell's face, and then the node's place in the block.
constexpr float kParts = 1 << 15;

/// The nodes in the cells around one, measured in cells from its middle.
struct Block {
  int count = 0;
  int nodes[kRoom];
  float axes[3][kRoom];
};

/// Returns false if a node outside the block might be nearer.
HWY_INLINE bool search_block(const Block& block, int place, Nearest& nearest) {
  const hn::CappedTag<float, kLanes> reals;
  const hn::RebindToSigned<decltype(reals)> wholes;
  const int lanes = static_cast<int>(hn::Lanes(reals));
  const auto beyond = hn::Set(wholes, INT32_MAX);
  std::int32_t ranks[kRoom];
  for (int at = 0; at < block.count; at += lanes) {
    auto squared = hn::Zero(reals);
    for (const float* axis : block.axes) {
      const auto gap = hn::Sub(hn::LoadU(reals, axis + at), hn::Set(reals, axis[place]));
      squared = hn::Add(squared, hn::Mul(gap, gap));
    }
    const auto places = hn::Iota(wholes, at);
    const auto parts = hn::ConvertTo(wholes, hn::Mul(squared, hn::Set(reals, kParts)));
    const auto other = hn::AndNot(hn::Eq(places, hn::Set(wholes, place)), hn::Lt(places, hn::Set(wholes, block.count)));
    hn::StoreU(hn::IfThenElse(other, hn::Or(hn::ShiftLeft<kPlaceBits>(parts), places), beyond), wholes, ranks + at);
  }
  // Taking the next lowest five times has no branches to mispredict, as keeping a sorted list has.
  auto last = hn::Set(wholes, -1);
  for (int& node : nearest) {
    auto lowest = beyond;
    for (int at = 0; at < block.count; at += lanes) {
      const auto rank = hn::LoadU(wholes, ranks + at);
      lowest = hn::Min(lowest, hn::IfThenElse(hn::Gt(rank, last), rank, beyond));
    }
    last = hn::MinOfLanes(wholes, lowest);
    node = block.nodes[hn::GetLane(last) % kRoom];
  }
  float to_wall = 1.5F;
  for (const float* axis : block.axes) to_wall = std::min(to_wall, 1.5F - std::abs(axis[place]));
  return static_cast<float>(hn::GetLane(last) >> kPlaceBits) < kParts * to_wall * to_wall;
}

/// `members` lists the nodes cell by cell, and `starts` has each cell's place in it.
void search_cells(const Points& positions, double cell_size, const std::vector<CellKey>& keys, const int* starts,
                  const int* members, int first_cell, int end_cell, Nearest* nearest) {
  Block block{};
  visit_neighbourhoods(keys, first_cell, end_cell, [&](int cell, const std::array<CellRun, 9>& runs) HWY_ATTR {
    const auto is_open = [&](int node) { return nearest[node][0] < 0; };
    if (std::none_of(members + starts[cell], members + starts[cell + 1], is_open)) return;
    const Vector middle = ((positions[members[starts[cell]]] / cell_size).array().floor() + 0.5) * cell_size;
    const double per_size = 1 / cell_size;
    int count = 0;
    int own = 0;
    for (const auto [first, end] : runs) {
      if (first <= cell && cell < end) own = count + starts[cell] - starts[first];
      for (int member = starts[first]; member < starts[end]; ++member, ++count) {
        const Vector& position = positions[block.nodes[count] = members[member]];
        for (int axis = 0; axis < 3; ++axis)
          block.axes[axis][count] = static_cast<float>((position[axis] - middle[axis]) * per_size);
      }
    }
    block.count = count;
    for (int place = own; place < own + starts[cell + 1] - starts[cell]; ++place) {
      Nearest found;
      if (is_open(block.nodes[place]) && search_block(block, place, found)) nearest[block.nodes[place]] = found;
    }
  });
}

}  // namespace terracut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace terracut {

HWY_EXPORT(search_cells);

namespace {

/// Settles the nodes whose nearest lie in the cells around their own. `keys` has each node's cell.
void search_grid(const Points& positions, const std::vector<CellKey>& keys, double cell_size,
                 std::vector<Nearest>& nearest, const Progress& progress) {
  const Cells cells = Cells::of(keys);
  std::vector<int> starts(cells.keys.size() + 1);
  for (const int cell : cells.of_item) ++starts[cell];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> members(keys.size());
  for (int node = static_cast<int>(keys.size()); node-- > 0;) members[--starts[cells.of_item[node]]] = node;
  tbb::parallel_for(tbb::blocked_range<int>(0, static_cast<int>(cells.keys.size()), 2048), [&](const auto& range) {
    progress.check();
    HWY_DYNAMIC_DISPATCH(search_cells)
    (positions, cell_size, cells.keys, starts.data(), members.data(), range.begin(), range.end(), nearest.data());
  });
}

}  // namespace

std::vector<Nearest> nearest_nodes(const Nodes& nodes, const Progress& progress) {
  std::vector<Nearest> nearest(nodes.size(), {-1, -1, -1, -1, -1});
  // A voxel holds one node at most, so a grid settles most of them far faster than a tree, which takes the lonely rest.
  std::vector<CellKey> keys = nodes.cells.keys;
  for (const double cell_size : {2, 4}) {
    std::ranges::transform(keys, keys.begin(), parent_key);
    search_grid(nodes.positions, keys, cell_size, nearest, progress);
  }
  const PointIndex index(nodes.positions);
  tbb::parallel_for(std::size_t{0}, nodes.size(), [&](std::size_t node) {
    if (node % 4096 == 0) progress.check();
    if (nearest[node][0] >= 0) return;
    std::array<int, Nearest().size() + 1> with_itself{};
    std::ranges::copy(index.nearest(nodes.positions[node], with_itself).subspan(1), nearest[node].begin());
  });
  return nearest;
}

}  // namespace terracut
#endif
