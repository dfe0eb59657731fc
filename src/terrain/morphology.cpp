#include "terracut/terrain/morphology.hpp"

namespace terracut {
namespace {

/// A square grows by `step` when each cell takes the best of itself and the cells that far to each side.
template <class Best>
void spread(Grid<float>& grid, int radius, int done, Best best) {
  const int width = grid.width;
  std::vector<float> padded;
  Grid<float> across(width, grid.height);
  while (done < radius) {
    const int step = std::min(radius - done, 2 * done + 1);
    padded.resize(width + 2 * step);
    for (int row = 0; row < grid.height; ++row) {
      std::fill_n(padded.begin(), step, grid.at(0, row));
      std::fill_n(std::copy_n(&grid.at(0, row), width, padded.begin() + step), step, grid.at(width - 1, row));
      float* out = &across.at(0, row);
      for (int at = 0; at < width; ++at) out[at] = best(padded[at], best(padded[at + step], padded[at + 2 * step]));
    }
    for (int row = 0; row < grid.height; ++row) {
      const float* before = &across.at(0, std::max(0, row - step));
      const float* middle = &across.at(0, row);
      const float* after = &across.at(0, std::min(grid.height - 1, row + step));
      float* out = &grid.at(0, row);
      for (int at = 0; at < width; ++at) out[at] = best(before[at], best(middle[at], after[at]));
    }
    done += step;
  }
}

}  // namespace

void erode(Grid<float>& grid, int radius, int done) {
  spread(grid, radius, done, [](float a, float b) { return a < b ? a : b; });
}

void dilate(Grid<float>& grid, int radius) {
  spread(grid, radius, 0, [](float a, float b) { return a > b ? a : b; });
}

}  // namespace terracut
