#pragma once

#include <cstdint>
#include <vector>

#include "residual_grid.hpp"

namespace terracut {

/// Rows and strides of a ResidualGrid are multiples of this, which is as many lanes as the sweeps use.
inline constexpr int kSweepLanes = 16;

/// Moves excess along all columns and all rows, so that opposite signs cancel. No cut changes its cost but by a
/// constant. `scratch` holds 3 * kSweepLanes * stride values.
void sweep(const ResidualGrid& grid, int rounds, Capacity* scratch);

/// Sets each node's forest to the sign of its excess, and lists the roots from which a forest can grow.
void find_frontier(const ResidualGrid& grid, std::int8_t* forests, std::vector<int>& frontier);

}  // namespace terracut
