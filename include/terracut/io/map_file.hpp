#pragma once

#include "terracut/camera/ground_map.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

/// Writes folder/name.pgm, and then the folder/name.yaml that Nav2's map server loads.
void write_map(const Path& folder, const std::string& name, const GroundMap& map);

/// A PLY with the fields x, y, z, label, measured and confidence.
std::string encode_points(const std::vector<GroundPoint>& points);

}  // namespace terracut
