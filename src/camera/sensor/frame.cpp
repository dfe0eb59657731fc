#include "terracut/camera/sensor/frame.hpp"

#include <cmath>
#include <opencv2/core.hpp>

#include "terracut/base/error.hpp"

namespace terracut {

void Lens::validate() const {
  if (!(matrix(0, 0) > 0 && matrix(1, 1) > 0)) {
    throw InputError("the calibration's focal length must be a positive number, not {} by {}", matrix(0, 0),
                     matrix(1, 1));
  }
  const std::size_t count = distortion.size();
  if (count != 4 && (fisheye || (count != 0 && count != 5 && count != 8 && count != 12 && count != 14))) {
    throw InputError("{} has {} distortion coefficients, not {}", fisheye ? "a fisheye" : "a lens",
                     fisheye ? "4" : "4, 5, 8, 12 or 14", count);
  }
  if (!(cv::norm(rectified_from_raw * rectified_from_raw.t() - cv::Matx33d::eye()) < 0.05)) {
    throw InputError("the calibration has a rotation matrix that is no rotation");
  }
}

void Rig::validate() const {
  if (left) left->validate();
  if (right) right->validate();
  if (!(fx > 0 && fy > 0 && std::isfinite(fx + fy + cx + cy + baseline_m))) {
    throw InputError("the calibration's focal length must be a positive number, not {} by {}", fx, fy);
  }
  if (baseline_m < 0) {
    throw InputError("the calibration's baseline is negative ({:.4g}): the left and right cameras are swapped",
                     baseline_m);
  }
}

void Rig::check_fits(cv::Size image) const {
  validate();
  if (!size.empty() && size != image) {
    throw InputError("the calibration is for another resolution: {}x{}, but the image is {}x{}", size.width,
                     size.height, image.width, image.height);
  }
  const cv::Point2d centre = left ? cv::Point2d(left->matrix(0, 2), left->matrix(1, 2)) : cv::Point2d(cx, cy);
  // Without a stated size, a principal point far from the middle gives another resolution away. A crop also moves it,
  // but seldom along the diagonal, as resizing does.
  const cv::Point2d off(centre.x / image.width - 0.5, centre.y / image.height - 0.5);
  const bool diagonal = std::abs(off.x) > 0.11 && std::abs(off.x - off.y) < 0.07;
  if (size.empty() && (diagonal || std::abs(off.x) > 0.22 || std::abs(off.y) > 0.5)) {
    throw InputError(
        "the calibration is for another resolution: its centre is at ({:.0f}, {:.0f}), in an image of {}x{}", centre.x,
        centre.y, image.width, image.height);
  }
}

cv::Affine3d pose_between(const cv::Affine3d& from, const cv::Affine3d& to, double share) {
  const cv::Affine3d change = from.inv() * to;
  return from * cv::Affine3d(change.rvec() * share, change.translation() * share);
}

Frame Frame::turned_over() const {
  const cv::Affine3d half_turn(cv::Matx33d::diag({-1, -1, 1}));
  Frame turned = *this;
  for (cv::Mat* image : {&turned.left, &turned.right, &turned.depth_m, &turned.disparity}) {
    cv::Mat flipped;
    if (!image->empty()) cv::flip(*image, flipped, -1);
    *image = flipped;
  }
  if (turned.rig) {
    turned.rig->cx = left.cols - 1 - turned.rig->cx;
    turned.rig->cy = left.rows - 1 - turned.rig->cy;
  }
  if (turned.sweep) turned.sweep->camera_from_lidar = half_turn * turned.sweep->camera_from_lidar;
  turned.right_is_on_the_left = !right_is_on_the_left;
  return turned;
}

void Frame::validate() const {
  if (left.dims > 2 || std::min(left.cols, left.rows) < kMinImageSide ||
      std::max(left.cols, left.rows) > kMaxImageSide || left.total() > kMaxImagePixels) {
    throw InputError("the image is {}x{}, but each side must be {} to {} pixels, and there may be {} in all", left.cols,
                     left.rows, kMinImageSide, kMaxImageSide, kMaxImagePixels);
  }
  for (const cv::Mat* image : {&left, &right}) {
    if (!image->empty() && image->type() != CV_8UC1 && image->type() != CV_8UC3)
      throw InputError("an image must be 8-bit grey or BGR");
  }
  if (!right.empty() && right.size() != left.size()) {
    throw InputError("the left image is {}x{}, but the right one is {}x{}", left.cols, left.rows, right.cols,
                     right.rows);
  }
  for (const auto& [values, kind] : {std::pair{&depth_m, "depth"}, std::pair{&disparity, "disparity"}}) {
    if (values->empty()) continue;
    if (values->type() != CV_32FC1) throw InputError("{} must be one channel of floats", kind);
    if (values->size() == left.size()) continue;
    throw InputError(
        "the {} image is {}x{} and the colour image {}x{}, so they are not aligned: record {} that is registered to "
        "the colour camera",
        kind, values->cols, values->rows, left.cols, left.rows, kind);
  }
  if (!features.empty() && (features.depth() != CV_32F || features.dims > 2 || !cv::checkRange(features))) {
    throw InputError("features must be finite floats");
  }
}

}  // namespace terracut
