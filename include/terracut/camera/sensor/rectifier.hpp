#pragma once

#include "terracut/camera/sensor/frame.hpp"

namespace terracut {

/// The rotations that turn two cameras parallel, with the second straight to the right of the first.
/// Returns the baseline, which is negative if the second is on the left.
double align_cameras(const cv::Matx33d& left_from_right, const cv::Vec3d& right_position, Lens& left, Lens& right);

/// Turns frames of one size and one rig with optics into those of ideal cameras, and results back again.
class Rectifier {
 public:
  /// Null if the frame needs none. It reuses `last` if that fits. Throws InputError if the frame does not fit its rig.
  static std::shared_ptr<const Rectifier> of(const Frame& frame, const std::shared_ptr<const Rectifier>& last);

  Frame rectify(const Frame& frame) const;
  /// For codes and masks. What the other grid does not cover becomes 0.
  cv::Mat1b to_rectified(const cv::Mat1b& image) const;
  cv::Mat1b to_raw(const cv::Mat1b& image) const;
  /// The raw pixel that a rectified one comes from. It may lie outside the image.
  cv::Point raw_pixel(cv::Point rectified) const;
  /// Drops range that lies outside what either camera saw. `disparity` is `step` times smaller than the frame.
  void hide_unseen(cv::Mat1f& disparity, int step) const;

  const cv::Matx33d& rectified_from_raw() const { return rectified_from_raw_; }

 private:
  /// For each rectified pixel.
  struct Warp {
    cv::Mat whole, fraction;
    cv::Mat1b seen;
  };

  Rectifier(const Rig& rig, cv::Size size, bool stereo);
  Warp warp_of(const Lens& lens, const cv::Mat2f& rectified_of_raw) const;

  Rig raw_rig_;
  cv::Size raw_size_;
  Rig rig_;
  cv::Matx33d rectified_from_raw_;
  Warp left_, right_;
  cv::Mat back_;
};

}  // namespace terracut
