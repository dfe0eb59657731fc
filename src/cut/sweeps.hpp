#pragma once

#include <cstdint>
#include <vector>

#include "residual_grid.hpp"

namespace terracut {

/// Rows and strides of a ResidualGrid are multiples of this, which is as many lanes as the sweeps use.
inline constexpr int kSweepLanes = 16;

/// The sweeps move excess along rows and columns, so that opposite signs cancel. That changes the cost of every cut
/// by the same amount. Each takes a band of rows through all its steps while the band is in cache.

/// Copies the problem in, sweeps each row both ways, and sweeps the columns downwards. `scratch` holds
/// 3 * kSweepLanes * stride values. Returns false if a value was out of range.
bool load_and_sweep_down(const GridProblem& problem, const ResidualGrid& grid, Capacity* scratch);

/// Sweeps the columns upwards. Sets each node's forest to the sign of its excess, and lists the roots from which a
/// forest can grow.
void sweep_up_and_seed(const ResidualGrid& grid, std::int8_t* forests, std::vector<int>& frontier);

}  // namespace terracut
