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

/// For each node, as PathSearch keeps them.
struct Forests {
  std::int8_t* sides;
  ResidualGrid::Arc* parents;
};

/// Sweeps the columns upwards. Plants a root at each node with excess, grows the forests straight down from them, and
/// lists the nodes from which the source forest can grow further.
void sweep_up_and_seed(const ResidualGrid& grid, Forests forests, std::vector<int>& frontier);

}  // namespace terracut
