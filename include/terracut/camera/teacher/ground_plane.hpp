#pragma once

#include <memory>
#include <opencv2/core/matx.hpp>

#include "terracut/base/random.hpp"
#include "terracut/camera/sensor/range.hpp"

namespace terracut {

/// The ground's disparity at each fine pixel. Any plane in space has this form.
struct GroundPlane {
  double per_x = 0;
  double per_y = 0;
  double offset = 0;

  double at(double x, double y) const { return per_x * x + per_y * y + offset; }
};

/// A plane, with the rig whose range image it was found in.
struct GroundFix {
  GroundPlane plane;
  Rig rig;

  /// The plane that lies `height` from the camera along the unit vector `down`.
  static GroundFix of(const cv::Vec3d& down, double height, const Rig& rig);

  /// The unit vector from the camera straight down to the plane, with x right, y down and z ahead.
  cv::Vec3d down() const;
  double camera_height() const;
  /// The same for a resized image.
  GroundFix resized(cv::Size size) const;
};

/// Whether ground could slope as much as that. `down` is a unit vector in the camera's frame.
bool agrees_with_gravity(const GroundFix& ground, const cv::Vec3d& down);

/// How the camera sits above the ground, as far as that is known.
struct Mounting {
  std::optional<double> height_m;
  std::optional<double> pitch_down_degrees;
  bool upside_down = false;
};

/// Fits the ground by reweighted least squares in disparity space (Vernaza, Taskar and Lee, 2008, section V).
///
/// That fit only finds the plane that it starts near. So it starts from the last frame's plane, and from the best of
/// many random ones when that has clearly more support. A plane must lie below the camera and suit its mounting, and
/// points beneath it count against it, which rules out walls, ceilings and table tops.
/// Each call returns nothing if no plane has support.
class GroundFinder {
 public:
  GroundFinder(const RangeImage& range, const Mounting& mounting);
  ~GroundFinder();

  std::optional<GroundFix> find(const std::optional<GroundFix>& last, Random random) const;
  /// The plane nearest to `start`, even if a lower one fills more of the view.
  std::optional<GroundFix> fit_near(const GroundFix& start) const;
  /// The plane that is parallel to `other` and holds the nearest ground straight ahead.
  std::optional<GroundFix> level_ahead(const GroundFix& other) const;

  struct Samples;

 private:
  std::unique_ptr<const Samples> samples_;
  Rig rig_;
  Mounting mounting_;
  double least_support_;
};

}  // namespace terracut
