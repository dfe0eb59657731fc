#pragma once

#include "terracut/camera/segmenter.hpp"
#include "terracut/terrain/ray_fan.hpp"

namespace terracut {

/// A frame's range and appearance as rays over its footing. Appearance counts from `least_confidence` up.
RayFan fan_of(const Segmentation& frame, const Footing& footing, double least_confidence);

}  // namespace terracut
