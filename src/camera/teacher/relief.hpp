#pragma once

#include <array>

#include "terracut/camera/teacher/teacher.hpp"

namespace terracut {

/// What the robot can cross, in the range image's units.
struct Limits {
  float step;
  float slope;  ///< Rise over run.
};

/// A range image as points in the ground frame, with what each one's surroundings say of it.
struct PixelRelief {
  enum Kind : std::uint8_t {
    kDoubtful,  ///< No range, or none to trust.
    kLevel,
    kSloping,  ///< Too steep to drive on, but no more than that is certain.
    kUpright,
  };

  float least_noise_px = 0;
  cv::Mat1f disparity;
  cv::Mat1f heights;  ///< Above the plane.
  cv::Mat1f aheads;
  cv::Mat_<cv::Point2f> cells;
  cv::Mat1b kinds;
  /// The scatter of heights on level ground, for each ring of the surface.
  std::array<float, GroundSurface::kRings> noise{};

  static PixelRelief of(const RangeImage& range, const GroundFix& fix, const GroundSurface& surface,
                        const Limits& limits);
};

/// Sets the surface's heights. Returns which of its cells are ground that joins the plane.
cv::Mat1b follow_ground(const PixelRelief& relief, const Limits& limits, GroundSurface& surface);

}  // namespace terracut
