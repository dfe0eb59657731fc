#pragma once

#include "las_container.hpp"

namespace terracut {

/// These throw MissingLibrary in a build without LASzip.

/// The points of a whole LAZ file, as LAS would store them. `file` gives their format and count.
std::string decompress_laz(std::string bytes, const LasContainer& file);
/// The payload of the record that tells a reader how compress_laz encodes these points.
std::string describe_laz(const LasContainer& file);
void compress_laz(const LasContainer& file, std::ostream& out);

}  // namespace terracut
