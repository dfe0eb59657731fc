#pragma once

#include "terracut/io/files.hpp"

namespace terracut {

/// For each image, the partner of the same name, or an empty path. If there is none of that name, it is the one whose
/// number or time is nearest, so long as that is well within the usual time between frames. Both lists are in order.
std::vector<Path> pair_up(const std::vector<Path>& images, const std::vector<Path>& partners);

}  // namespace terracut
