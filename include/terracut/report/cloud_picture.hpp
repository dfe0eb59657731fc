#pragma once

#include <opencv2/core/mat.hpp>
#include <span>

#include "terracut/cloud/cloud.hpp"

namespace terracut {

/// A view from above and to the side, with a colour for each point. It frames the bulk of the points, not strays.
cv::Mat3b draw_cloud(const Cloud& cloud, std::span<const cv::Vec3b> colours);

}  // namespace terracut
