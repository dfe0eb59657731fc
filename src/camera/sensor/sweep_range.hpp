#pragma once

#include "terracut/camera/sensor/range.hpp"

namespace terracut {

/// Fills a range image's disparity and known codes from a lidar's sweep, through its rig. The gap between two beams is
/// filled where both lie on one surface.
void draw_sweep(const Sweep& sweep, RangeImage& range);

}  // namespace terracut
