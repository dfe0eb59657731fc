#pragma once

#include <span>

#include "cloud/las/las_container.hpp"

namespace terracut {

/// The table that follows a LAZ file's chunks. LASzip's interface cannot write one for chunks that vary in size, as
/// COPC's do, nor join chunks that were compressed apart.
std::string encode_laz_table(std::span<const LazChunk> chunks, bool sizes_vary);

}  // namespace terracut
