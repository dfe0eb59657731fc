#pragma once

#include "terracut/terrain/grid.hpp"

namespace terracut {

/// Gives each cell the least value in the square that reaches `radius` cells from it. The cost grows with the logarithm
/// of the radius. If the grid is already the result for a smaller radius, give that as `done`.
void erode(Grid<float>& grid, int radius, int done = 0);

/// The same with the greatest value.
void dilate(Grid<float>& grid, int radius);

}  // namespace terracut
