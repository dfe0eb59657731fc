#pragma once

#include "terracut/camera/parallax/parallax.hpp"

namespace terracut {

/// Lone matches are mostly wrong, so they go. Each of the others becomes the mean of those that agree with it.
void keep_supported(Parallax& parallax);

/// Which matches are of upright things and which of ground, as MaskCodes. `rows` are those that were searched.
cv::Mat1b judge_shapes(const Parallax& parallax, const GroundFix& ground, cv::Range rows);

}  // namespace terracut
