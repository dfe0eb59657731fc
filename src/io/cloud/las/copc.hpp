#pragma once

/// COPC 1.0 is LAZ whose chunks are the nodes of an octree, with an index that says where each is. A copy has the same
/// points in the same chunks, so only the places in its index change.

#include <span>

#include "cloud/las/las_container.hpp"

namespace terracut {

/// Whether the index leads only to its own pages and to the file's chunks. It does not after a tool that knows nothing
/// of COPC has rewritten the points.
bool copc_index_fits(const LasContainer& file);

/// Points an index that fits at a copy's chunks, and at the places that its records have in the copy.
void move_copc_index(LasContainer& file, std::span<const LazChunk> chunks, std::span<const std::size_t> record_places);

}  // namespace terracut
