#pragma once

#include "terracut/camera/teacher/ground_plane.hpp"

namespace terracut {

/// The ground's height all over the view, following slopes, crests and banks.
///
/// Points are in the ground frame: x forward, y left and z up, from the point of the plane under the camera.
/// Heights are kept in cells of equal angle across and of equal ratio in distance, which matches what a camera
/// resolves.
class GroundSurface {
 public:
  static constexpr int kSectors = 48;
  static constexpr int kRings = 88;
  /// Each ring is this many times as far as the one before.
  static constexpr float kRingRatio = 1.07F;

  /// Level, until `heights` is changed.
  explicit GroundSurface(const GroundFix& fix);

  /// The direction of a fine pixel, scaled to a depth of 1.
  cv::Vec3f ray(float x, float y) const { return ground_from_pixel_ * cv::Vec3f(x, y, 1); }
  cv::Vec3f point_at(float x, float y, float depth) const {
    return depth * ray(x, y) + cv::Vec3f(0, 0, camera_height_);
  }
  /// The fine pixel and the depth that a point is seen at.
  cv::Vec3f pixel_of(const cv::Vec3f& point) const;
  float camera_height() const { return camera_height_; }

  /// The rotation into the optical frame, with x right, y down and z ahead.
  const cv::Matx33d& camera_from_ground() const { return camera_from_ground_; }

  /// Where a point lies among the cells, as (sector, ring), with cells' middles at whole numbers.
  cv::Point2f cell_of(const cv::Vec3f& point) const;
  cv::Point2f middle_of(cv::Point cell) const;
  float height_in(cv::Point2f cell) const;
  float height_under(const cv::Vec3f& point) const { return height_in(cell_of(point)); }
  /// Where a fine pixel's ray meets the surface, if it does.
  std::optional<cv::Vec3f> meet(float x, float y) const;

  cv::Mat1f heights = cv::Mat1f::zeros(kRings, kSectors);

 private:
  cv::Matx33d camera_from_ground_;
  cv::Matx33f ground_from_pixel_;
  cv::Matx33f pixel_from_ground_;
  float camera_height_;
  float nearest_;
  float sectors_per_slope_;
};

}  // namespace terracut
