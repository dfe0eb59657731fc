#pragma once

#include <functional>

#include "cloud/las/las_container.hpp"

namespace terracut {

/// LASzip trusts the sizes in a chunk and the first bytes of each coded stream, and can crash on damaged ones. These
/// check them first, and throw InputError. Places are counted in bytes from the start of the file.

[[noreturn]] void refuse_damaged_laz();

/// What can be checked before LASzip reads the table of chunks.
void check_laz_table(const LasContainer& file);

/// Those of point formats 6 to 10, each of which states its own size.
std::vector<LazChunk> layered_chunks(const LasContainer& file);

/// Gives the place of the chunk that starts with that point. It is asked only about chunks of one size, in order.
using StartInTable = std::function<std::size_t(std::size_t point)>;
void check_laz_chunks(const LasContainer& file, const StartInTable& start_in_table);

}  // namespace terracut
