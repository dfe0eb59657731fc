#pragma once

#include "terracut/io/files.hpp"

namespace terracut {

/// The one or two files that hold the calibration in a folder, or none. A file stands for itself, and one of OpenCV's
/// intrinsics and extrinsics for both.
std::vector<Path> find_calibration(const Path& path);

/// The folder called `name` in any letter case, or empty.
Path find_folder(const Path& parent, std::string_view name);

}  // namespace terracut
