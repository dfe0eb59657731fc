#pragma once

#include <algorithm>
#include <vector>

namespace terracut {

/// A value for each cell, row by row.
template <class Value>
struct Grid {
  int width = 0;
  int height = 0;
  std::vector<Value> values;

  Grid() = default;
  Grid(int columns, int rows, const Value& value = {})
      : width(columns), height(rows), values(static_cast<std::size_t>(columns) * rows, value) {}

  Value& at(int column, int row) { return values[static_cast<std::size_t>(row) * width + column]; }
  const Value& at(int column, int row) const { return values[static_cast<std::size_t>(row) * width + column]; }

  /// Calls `visit(value, column, row)` for the cells up to `radius` away in each direction, the middle one included.
  template <class Visit>
  void around(int column, int row, int radius, Visit visit) const {
    for (int y = std::max(0, row - radius); y <= std::min(height - 1, row + radius); ++y) {
      for (int x = std::max(0, column - radius); x <= std::min(width - 1, column + radius); ++x) visit(at(x, y), x, y);
    }
  }
};

}  // namespace terracut
