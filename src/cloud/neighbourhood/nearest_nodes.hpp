#pragma once

#include "neighbourhood/nodes.hpp"
#include "terracut/base/progress.hpp"

namespace terracut {

/// Other nodes, nearest first, and then -1 if there are too few.
using Nearest = std::array<int, 5>;

/// For each node. Squared distances within a thousandth of a voxel's face may count as equal.
std::vector<Nearest> nearest_nodes(const Nodes& nodes, const Progress& progress);

}  // namespace terracut
