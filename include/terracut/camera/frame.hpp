#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <optional>

namespace terracut {

/// The values of a mask.
enum MaskCode : std::uint8_t { kUnknown = 0, kGround = 1, kObstacle = 2 };

inline constexpr int kMinImageSide = 16;
inline constexpr int kMaxImageSide = 16'384;
inline constexpr std::size_t kMaxImagePixels = 100'000'000;

/// The rectified left camera, in pixels of its image.
struct Rig {
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  double baseline_m = 0;  ///< 0 for a single camera.
  cv::Size size;          ///< Empty if the calibration does not say.

  /// These throw InputError, naming the cause, if this cannot describe a camera, or an image of that size.
  void validate() const;
  void check_fits(cv::Size image) const;
};

/// One moment of a recording. Range comes from `right`, `depth_m` or `disparity`, whichever is there.
/// With none of them, the frame can be labelled but teaches nothing.
struct Frame {
  cv::Mat left;       ///< 8 bits, BGR or grey.
  cv::Mat right;      ///< Rectified with `left`.
  cv::Mat depth_m;    ///< Float, along the optical axis, aligned with `left`. 0, NaN and infinity mean none.
  cv::Mat disparity;  ///< Float, in pixels of `left`. Likewise.
  std::optional<Rig> rig;
};

}  // namespace terracut
