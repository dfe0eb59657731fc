#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace terracut {

/// A cell of a grid, as its x, y and z in 21 bits each. Keys sort by column, and from bottom to top in each.
using CellKey = std::int64_t;
inline constexpr int kCellBits = 21;
inline constexpr CellKey kCellsPerAxis = CellKey{1} << kCellBits;

inline CellKey cell_key(CellKey x, CellKey y, CellKey z) { return (x * kCellsPerAxis + y) * kCellsPerAxis + z; }
inline CellKey column_key(CellKey key) { return key & ~(kCellsPerAxis - 1); }
inline CellKey parent_key(CellKey key) { return (key & ~cell_key(1, 1, 1)) / 2; }

/// The distinct keys among many, in order, and where each of the many is among them. A negative key is at -1.
struct Cells {
  std::vector<CellKey> keys;
  std::vector<int> of_item;

  static Cells of(std::span<const CellKey> keys);
};

/// A run of consecutive cells.
struct CellRun {
  int first;
  int end;
};

/// Calls `visit(cell, runs)` for some of the sorted keys, in order. The nine runs cover the occupied cells in the 3x3x3
/// block around the cell, itself included. They only ever move forward, so nothing is searched for or hashed.
template <class Visit>
void visit_neighbourhoods(const std::vector<CellKey>& keys, int first_cell, int end_cell, Visit visit) {
  const int count = static_cast<int>(keys.size());
  std::array<CellKey, 9> shifts{};
  std::array<CellRun, 9> runs{};
  for (int side = 0; side < 9; ++side) {
    shifts[side] = cell_key(side / 3 - 1, side % 3 - 1, 0);
    runs[side].first =
        static_cast<int>(std::ranges::lower_bound(keys, keys[first_cell] + shifts[side] - 1) - keys.begin());
  }
  for (int cell = first_cell; cell < end_cell; ++cell) {
    for (int side = 0; side < 9; ++side) {
      const CellKey middle = keys[cell] + shifts[side];
      auto& [first, end] = runs[side];
      while (first < count && keys[first] < middle - 1) ++first;
      for (end = first; end < count && keys[end] <= middle + 1;) ++end;
    }
    visit(cell, runs);
  }
}

/// The same for all of them, in parallel.
template <class Visit>
void for_each_neighbourhood(const std::vector<CellKey>& keys, Visit visit) {
  tbb::parallel_for(tbb::blocked_range<int>(0, static_cast<int>(keys.size()), 2048),
                    [&](const auto& range) { visit_neighbourhoods(keys, range.begin(), range.end(), visit); });
}

}  // namespace terracut
