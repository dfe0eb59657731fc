#pragma once

#include <cmath>
#include <cstdint>
#include <map>

#include "terracut/terrain/grid.hpp"

namespace terracut {

/// A box of a raster's cells. Column 0 starts at x = 0, and row 0 at y = 0, so rows run north.
struct Window {
  std::int64_t column = 0;
  std::int64_t row = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;

  /// The cells that a box touches.
  static Window over(double west, double south, double east, double north, double cell);
};

/// Floats on a grid with no bounds. Cells that were never set are NaN, and cost nothing.
class Raster {
 public:
  explicit Raster(double cell_m = 1) : cell_m_(cell_m) {}

  double cell_m() const { return cell_m_; }
  float at(std::int64_t column, std::int64_t row) const;
  /// The window must fit in memory.
  Grid<float> read(const Window& window) const;
  /// `values` has the window's size.
  void write(const Window& window, const Grid<float>& values);

  /// Calls `visit(value)` for each cell of the window that is not NaN. Empty parts take no time.
  template <class Visit>
  void for_each_value(const Window& window, Visit visit) const {
    for (const auto& block : blocks_) {
      for_each_shared(block.first, window, [&](int column, int row, std::int64_t, std::int64_t) {
        if (const float value = block.second.at(column, row); !std::isnan(value)) visit(value);
      });
    }
  }

 private:
  static constexpr int kBlockBits = 7;
  static constexpr std::int64_t kBlockSide = 1 << kBlockBits;
  using Key = std::pair<std::int64_t, std::int64_t>;

  /// Calls `visit` with the place in the block and in the window, of each cell that is in both.
  template <class Visit>
  static void for_each_shared(const Key& key, const Window& window, Visit visit) {
    const std::int64_t west = key.first * kBlockSide - window.column;
    const std::int64_t south = key.second * kBlockSide - window.row;
    for (std::int64_t y = std::max<std::int64_t>(south, 0); y < std::min(south + kBlockSide, window.height); ++y) {
      for (std::int64_t x = std::max<std::int64_t>(west, 0); x < std::min(west + kBlockSide, window.width); ++x)
        visit(static_cast<int>(x - west), static_cast<int>(y - south), x, y);
    }
  }
  static std::vector<Key> keys_in(const Window& window);

  double cell_m_;
  std::map<Key, Grid<float>> blocks_;
};

}  // namespace terracut
