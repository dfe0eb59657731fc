#pragma once

#include "terracut/camera/teacher/footing.hpp"

namespace terracut {

/// Fills gaps of a few pixels, along columns and then rows, where the range on both sides agrees.
cv::Mat1f with_small_holes_filled(const cv::Mat1f& disparity);

/// How far a depth camera has been seen to measure, in metres, or 0.
double farthest_depth_m(const RangeImage& range);

/// Non-zero where a depth camera returns nothing, although the ground there would be well inside `reach_m`. That may be
/// a drop, glass, water, or something black. Empty for other sensors, whose gaps mean nothing.
cv::Mat1b find_voids(const RangeImage& range, const Footing& footing, double reach_m);

}  // namespace terracut
