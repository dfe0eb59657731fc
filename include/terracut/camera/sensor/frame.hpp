#pragma once

#include <cstdint>
#include <opencv2/core/affine.hpp>
#include <opencv2/core/mat.hpp>
#include <optional>

namespace terracut {

/// The values of a mask.
enum MaskCode : std::uint8_t { kUnknown = 0, kGround = 1, kObstacle = 2 };

inline constexpr int kMinImageSide = 16;
inline constexpr int kMaxImageSide = 16'384;
inline constexpr std::size_t kMaxImagePixels = 100'000'000;

/// A real camera, in OpenCV's terms.
struct Lens {
  cv::Matx33d matrix;
  /// k1, k2, p1, p2, k3 and so on. For a fisheye, k1 to k4 of the equidistant model.
  std::vector<double> distortion;
  bool fisheye = false;
  cv::Matx33d rectified_from_raw = cv::Matx33d::eye();

  /// Throws InputError.
  void validate() const;
  bool operator==(const Lens&) const = default;
};

/// The rectified left camera, in pixels of its image.
struct Rig {
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  double baseline_m = 0;  ///< 0 for a single camera.
  cv::Size size;          ///< Empty if the calibration does not say.

  /// For images that are not rectified yet. `size` is theirs.
  std::optional<Lens> left, right;

  bool operator==(const Rig&) const = default;
  /// These throw InputError, naming the cause, if this cannot describe a camera, or an image of that size.
  void validate() const;
  void check_fits(cv::Size image) const;
};

/// Where the left camera is, with x right, y down and z ahead.
struct Pose {
  cv::Affine3d world_from_camera;
  bool z_is_up = true;  ///< Otherwise the world says nothing of gravity.
};

/// The pose `share` of the way from one to another.
cv::Affine3d pose_between(const cv::Affine3d& from, const cv::Affine3d& to, double share);

/// One turn of a lidar.
struct Sweep {
  std::vector<cv::Vec3f> points;  ///< In metres, in the lidar's own frame.
  cv::Affine3d camera_from_lidar;
};

/// One moment of a recording. Range comes from `right`, `depth_m`, `disparity` or `sweep`, whichever is there.
/// With none of them, the frame can be labelled but teaches nothing.
struct Frame {
  cv::Mat left;       ///< 8 bits, BGR or grey.
  cv::Mat right;      ///< Rectified with `left`, unless the rig has lenses.
  cv::Mat depth_m;    ///< Float, along the optical axis, aligned with `left`. 0, NaN and infinity mean none, and minus
                      ///< infinity too close.
  cv::Mat disparity;  ///< Float, in pixels of `left`. Likewise.
  std::optional<Rig> rig;
  /// Empty, or floats of the user's own to learn from, in up to 512 channels. They cover `left`, at any resolution.
  cv::Mat features;
  std::optional<Sweep> sweep;
  std::optional<double> time_s;
  std::optional<Pose> pose;
  /// As in a stereo pair that was turned upside down.
  bool right_is_on_the_left = false;

  /// Throws InputError if an image is too small, too large or of the wrong type, or does not fit the others.
  void validate() const;
  /// The same view from a camera that is rolled by half a turn. It must be rectified.
  Frame turned_over() const;
};

}  // namespace terracut
