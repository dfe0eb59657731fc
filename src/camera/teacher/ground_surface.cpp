#include "terracut/camera/teacher/ground_surface.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

namespace terracut {

GroundSurface::GroundSurface(const GroundFix& fix) : camera_height_(static_cast<float>(fix.camera_height())) {
  const Rig& rig = fix.rig;
  const cv::Vec3d up = -fix.down();
  const cv::Vec3d forward = cv::normalize(cv::Vec3d(0, 0, 1) - up[2] * up);
  const cv::Vec3d left = up.cross(forward);
  const cv::Matx33d ground_from_camera(forward[0], forward[1], forward[2], left[0], left[1], left[2], up[0], up[1],
                                       up[2]);
  const cv::Matx33d pixel_from_ground =
      cv::Matx33d(rig.fx, 0, rig.cx, 0, rig.fy, rig.cy, 0, 0, 1) * ground_from_camera.t();
  camera_from_ground_ = ground_from_camera.t();
  pixel_from_ground_ = pixel_from_ground;
  ground_from_pixel_ = pixel_from_ground.inv();
  nearest_ = 0.4F * camera_height_;
  // A camera that looks down sees wider on the ground than its lens is.
  sectors_per_slope_ =
      static_cast<float>(kSectors * rig.fx / rig.size.width * std::max(0.4, forward[2] * forward[2]) / 1.1);
}

cv::Vec3f GroundSurface::pixel_of(const cv::Vec3f& point) const {
  const cv::Vec3f seen = pixel_from_ground_ * (point - cv::Vec3f(0, 0, camera_height_));
  return {seen[0] / seen[2], seen[1] / seen[2], seen[2]};
}

cv::Point2f GroundSurface::cell_of(const cv::Vec3f& point) const {
  const float ahead = std::max(point[0], nearest_);
  return {std::clamp((kSectors - 1) / 2.0F - sectors_per_slope_ * point[1] / ahead, 0.0F, kSectors - 1.001F),
          std::min(std::log(ahead / nearest_) * (1 / std::log(kRingRatio)), kRings - 1.001F)};
}

cv::Point2f GroundSurface::middle_of(cv::Point cell) const {
  const float ahead = nearest_ * std::pow(kRingRatio, static_cast<float>(cell.y));
  return {ahead, ahead * ((kSectors - 1) / 2.0F - static_cast<float>(cell.x)) / sectors_per_slope_};
}

float GroundSurface::height_in(cv::Point2f cell) const {
  const cv::Point corner(static_cast<int>(cell.x), static_cast<int>(cell.y));
  const cv::Point2f part = cell - cv::Point2f(corner);
  const auto across = [&](const float* ring) {
    return ring[corner.x] + part.x * (ring[corner.x + 1] - ring[corner.x]);
  };
  const float near = across(heights[corner.y]);
  return near + part.y * (across(heights[corner.y + 1]) - near);
}

std::optional<cv::Vec3f> GroundSurface::meet(float x, float y) const {
  const float forward = ray(x, y)[0];
  if (forward <= 0) return std::nullopt;
  const cv::Vec3f direction = ray(x, y) / forward;
  const float sector = cell_of(direction * nearest_).x;
  float last_ahead = 0;
  float last_gap = camera_height_;
  float ahead = nearest_;
  for (int ring = 0; ring + 1 < kRings; ++ring, ahead *= kRingRatio) {
    const float gap = camera_height_ + ahead * direction[2] - height_in({sector, static_cast<float>(ring)});
    if (gap <= 0) return point_at(x, y, std::lerp(last_ahead, ahead, last_gap / (last_gap - gap)) / forward);
    last_ahead = ahead;
    last_gap = gap;
  }
  return std::nullopt;
}

}  // namespace terracut
