#pragma once

#include <functional>

#include "cloud/las/las_container.hpp"

namespace terracut {

/// These throw MissingLibrary in a build without LASzip. Points are as LAS would store them.

/// Returns whether to go on.
using PointsVisitor = std::function<bool(std::string_view points, std::size_t first)>;

/// Gives all points of a LAZ file, in order, while other threads decompress those that follow.
void decompress_laz(const LasContainer& file, const PointsVisitor& visit);
/// The payload of the record that tells a reader how compress_laz encodes these points.
std::string describe_laz(const LasContainer& file);
/// Compresses the points that `produce` hands to its argument, on several threads. Returns the chunks that it wrote,
/// which for COPC hold the same points as the file's own.
std::vector<LazChunk> compress_laz(const LasContainer& file, std::ostream& out,
                                   const std::function<void(const PointsVisitor&)>& produce);

}  // namespace terracut
