#include "rig/depth_registration.hpp"

#include <opencv2/calib3d.hpp>

namespace terracut {
namespace {

cv::Matx33d matrix_of(const Rig& rig) { return {rig.fx, 0, rig.cx, 0, rig.fy, rig.cy, 0, 0, 1}; }

/// ROS 1 allows a leading slash.
std::string_view plain(std::string_view frame_id) { return frame_id.substr(frame_id.starts_with('/') ? 1 : 0); }

bool have_one_lens(const CameraInfo& colour, const CameraInfo& depth) {
  constexpr double kTolerancePx = 0.5;
  const auto matches = [&](const cv::Matx33d& lens) { return cv::norm(lens - depth.k, cv::NORM_INF) <= kTolerancePx; };
  return matches(colour.k) || matches(colour.p.get_minor<3, 3>(0, 0));
}

std::vector<cv::Point2f> project(const std::vector<cv::Vec3f>& points, const Rig& rig) {
  std::vector<cv::Point2f> pixels;
  if (points.empty()) return pixels;
  if (rig.left && rig.left->fisheye) {
    cv::fisheye::projectPoints(points, pixels, cv::Vec3d(), cv::Vec3d(), rig.left->matrix, rig.left->distortion);
  } else if (rig.left) {
    cv::projectPoints(points, cv::Vec3d(), cv::Vec3d(), rig.left->matrix, rig.left->distortion, pixels);
  } else {
    for (const cv::Vec3f& point : points)
      pixels.emplace_back(rig.fx * point[0] / point[2] + rig.cx, rig.fy * point[1] / point[2] + rig.cy);
  }
  return pixels;
}

}  // namespace

std::shared_ptr<const DepthRegistration> DepthRegistration::where_needed(const RosCamera& camera) {
  const std::string_view colour = plain(camera.image_frame_id);
  const std::string_view depth = plain(camera.partner_frame_id);
  const bool apart = !colour.empty() && !depth.empty() && colour != depth;
  const bool other_lens =
      camera.image_info && camera.partner_info && !have_one_lens(*camera.image_info, *camera.partner_info);
  if (!apart && !other_lens) return nullptr;
  if (apart && camera.partner_info && camera.image_from_partner)
    return std::make_shared<DepthRegistration>(calibration_of(*camera.partner_info).rig, *camera.image_from_partner);
  throw InputError(
      "{}, so they are not aligned. Use depth that is registered to the colour camera, or provide the depth camera's "
      "camera_info and its place on TF. If they are aligned after all, give --aligned",
      apart ? fmt::format("depth is in the frame {} and colour in {}", depth, colour)
            : "depth and colour have different lenses");
}

DepthRegistration::DepthRegistration(const Rig& depth_rig, const cv::Affine3d& colour_from_depth)
    : depth_rig_(depth_rig), colour_from_depth_(colour_from_depth) {
  const cv::Size size = depth_rig.size;
  if (size.empty() || std::max(size.width, size.height) > kMaxImageSide ||
      1.0 * size.width * size.height > kMaxImagePixels)
    throw InputError("the depth camera's camera_info has no usable size");
  cv::Mat2f pixels(1, size.area());
  for (int index = 0; index < size.area(); ++index) pixels(index) = cv::Vec2i(index % size.width, index / size.width);
  const Lens lens = depth_rig.left.value_or(Lens{matrix_of(depth_rig)});
  if (lens.fisheye) {
    cv::fisheye::undistortPoints(pixels, rays_, lens.matrix, lens.distortion);
  } else {
    cv::undistortPoints(pixels, rays_, lens.matrix, lens.distortion);
  }
  rays_ = rays_.reshape(2, size.height);
}

cv::Mat1f DepthRegistration::apply(const cv::Mat1f& depth_m, const std::optional<Rig>& colour,
                                   cv::Size colour_size) const {
  if (!colour) throw InputError("depth cannot be aligned with the colour image, since that has no calibration");
  depth_rig_.check_fits(depth_m.size());
  // Far outside its view, a lens's polynomial folds points back into the image.
  const auto widest =
      static_cast<float>(1.5 * std::hypot(colour_size.width / colour->fx, colour_size.height / colour->fy) / 2);
  // What is too close to measure is placed about where depth cameras start, and is then too close again.
  constexpr float kTooCloseM = 0.15F;
  bool any_too_close = false;
  std::vector<cv::Vec3f> points;
  for (int y = 0; y < depth_m.rows; ++y) {
    for (int x = 0; x < depth_m.cols; ++x) {
      const float depth = depth_m(y, x) == -HUGE_VALF ? kTooCloseM : depth_m(y, x);
      any_too_close = any_too_close || depth_m(y, x) == -HUGE_VALF;
      if (!(depth > 0) || std::isinf(depth)) continue;
      const cv::Vec3f point = colour_from_depth_ * (cv::Vec3f(rays_(y, x)[0], rays_(y, x)[1], 1) * depth);
      if (point[0] * point[0] + point[1] * point[1] < widest * widest * point[2] * std::abs(point[2]))
        points.push_back(point);
    }
  }

  // Each depth pixel covers a square of colour pixels, and the nearest surface hides the rest.
  const int side = std::clamp(cvCeil(1.1 * colour->fx / depth_rig_.fx), 1, 16);
  const float to_corner = static_cast<float>(side - 1) / 2;
  const std::vector<cv::Point2f> pixels = project(points, *colour);
  cv::Mat1f registered = cv::Mat1f::zeros(colour_size);
  for (std::size_t at = 0; at < points.size(); ++at) {
    const cv::Rect square = cv::Rect(cvRound(pixels[at].x - to_corner), cvRound(pixels[at].y - to_corner), side, side) &
                            cv::Rect({}, colour_size);
    for (int y = square.y; y < square.br().y; ++y) {
      for (float& depth : std::span(registered[y] + square.x, square.width))
        depth = depth == 0 ? points[at][2] : std::min(depth, points[at][2]);
    }
  }
  if (any_too_close) registered.setTo(-HUGE_VAL, (registered > 0) & (registered < 1.2 * kTooCloseM));
  return registered;
}

}  // namespace terracut
