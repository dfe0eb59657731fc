#pragma once

#include "terracut/camera/ground_map.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

/// The two files that Nav2's map server loads: a PGM image, and the YAML that names it.
std::string encode_map_image(const GroundMap& map);
std::string encode_map_yaml(const GroundMap& map, const std::string& image_name);

/// A PLY with the fields x, y, z, label, measured and confidence.
std::string encode_points(const std::vector<GroundPoint>& points);

}  // namespace terracut
