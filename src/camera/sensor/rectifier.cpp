#include "terracut/camera/sensor/rectifier.hpp"

#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// The rectified image holds all of the raw one, up to this many times its size. A fisheye's would have no end.
constexpr float kMostGrowth = 1.5F;
constexpr float kNowhere = -1e4F;

cv::Matx33d matrix_of(const Rig& rig) { return {rig.fx, 0, rig.cx, 0, rig.fy, rig.cy, 0, 0, 1}; }

/// Where each raw pixel lies in an ideal camera. That is found by iteration, so only for every fourth, and is smooth.
cv::Mat2f rectified_of_raw(const Lens& lens, const Rig& ideal, cv::Size size) {
  constexpr int kStep = 4;
  cv::Mat2f places(size.height / kStep + 3, size.width / kStep + 3);
  for (int y = 0; y < places.rows; ++y) {
    for (int x = 0; x < places.cols; ++x)
      places(y, x) = kStep * cv::Vec2f(cv::Vec2d(x - 0.5, y - 0.5)) - cv::Vec2f(0.5F, 0.5F);
  }
  cv::Mat found;
  const cv::Mat list = places.reshape(2, static_cast<int>(places.total()));
  if (lens.fisheye) {
    cv::fisheye::undistortPoints(list, found, lens.matrix, lens.distortion, lens.rectified_from_raw, matrix_of(ideal));
  } else {
    cv::undistortPoints(list, found, lens.matrix, lens.distortion, lens.rectified_from_raw, matrix_of(ideal),
                        {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, 50, 0.01});
  }
  cv::patchNaNs(found, kNowhere);
  cv::resize(found.reshape(2, places.rows), found, places.size() * kStep, 0, 0, cv::INTER_LINEAR);
  return found(cv::Rect({kStep, kStep}, size)).clone();
}

cv::Rect canvas_for(const cv::Mat2f& places, const Rig& rig, const Lens& lens) {
  const cv::Size2f most(kMostGrowth * static_cast<float>(places.cols * rig.fx / lens.matrix(0, 0)),
                        kMostGrowth * static_cast<float>(places.rows * rig.fy / lens.matrix(1, 1)));
  const cv::Point2f middle = places(places.rows / 2, places.cols / 2);
  if (!(std::max(most.width, most.height) < kMaxImageSide && std::abs(middle.x) + std::abs(middle.y) < kMaxImageSide)) {
    throw InputError("the calibration's rectification does not fit its cameras");
  }
  const cv::Rect2f limit(middle - cv::Point2f(most / 2.0F), most);
  std::vector<cv::Point2f> covered = {middle};
  std::copy_if(places.begin(), places.end(), std::back_inserter(covered),
               [&](const cv::Vec2f& place) { return limit.contains(place); });
  return cv::boundingRect(covered);
}

cv::Mat remapped(const cv::Mat& image, const cv::Mat& whole, const cv::Mat& fraction, int border) {
  cv::Mat result;
  if (!image.empty())
    cv::remap(image, result, whole, fraction, fraction.empty() ? cv::INTER_NEAREST : cv::INTER_LINEAR, border);
  return result;
}

bool is_stereo(const Frame& frame) { return !frame.right.empty() && frame.depth_m.empty() && frame.disparity.empty(); }

}  // namespace

double align_cameras(const cv::Matx33d& left_from_right, const cv::Vec3d& right_position, Lens& left, Lens& right) {
  const double baseline = std::copysign(cv::norm(right_position), right_position[0]);
  if (baseline == 0) return 0;
  if (std::abs(right_position[0]) < 0.7 * std::abs(baseline)) throw InputError("the cameras are not side by side");
  const cv::Vec3d across = right_position / baseline;
  const cv::Vec3d ahead(0, 0, 1);
  const cv::Vec3d down = cv::normalize((ahead + left_from_right * ahead).cross(across));
  const cv::Vec3d forward = across.cross(down);
  left.rectified_from_raw = {across[0], across[1],  across[2],  down[0],   down[1],
                             down[2],   forward[0], forward[1], forward[2]};
  right.rectified_from_raw = left.rectified_from_raw * left_from_right;
  return baseline;
}

std::shared_ptr<const Rectifier> Rectifier::of(const Frame& frame, const std::shared_ptr<const Rectifier>& last) {
  // Disparity is of rectified images, and so is a pair whose calibration has only one camera.
  if (!frame.rig || !frame.rig->left || !frame.disparity.empty() || (is_stereo(frame) && !frame.rig->right))
    return nullptr;
  frame.validate();
  if (last && last->raw_rig_ == *frame.rig && last->raw_size_ == frame.left.size() &&
      last->right_.whole.empty() != is_stereo(frame))
    return last;
  frame.rig->check_fits(frame.left.size());
  return std::shared_ptr<const Rectifier>(new Rectifier(*frame.rig, frame.left.size(), is_stereo(frame)));
}

Rectifier::Rectifier(const Rig& rig, cv::Size size, bool stereo)
    : raw_rig_(rig), raw_size_(size), rig_{rig.fx, rig.fy, rig.cx, rig.cy, rig.baseline_m} {
  Lens left = rig.left.value();
  // Depth is along the raw camera's axis, so that must not turn.
  if (!stereo) left.rectified_from_raw = cv::Matx33d::eye();
  rectified_from_raw_ = left.rectified_from_raw;
  cv::Mat2f places = rectified_of_raw(left, rig_, size);
  const cv::Rect canvas = canvas_for(places, rig_, left);
  rig_.cx -= canvas.x;
  rig_.cy -= canvas.y;
  rig_.size = canvas.size();
  places -= cv::Scalar(canvas.x, canvas.y);
  left_ = warp_of(left, places);
  if (stereo) right_ = warp_of(rig.right.value(), rectified_of_raw(rig.right.value(), rig_, size));
  cv::Mat unused;
  cv::convertMaps(places, {}, back_, unused, CV_16SC2, true);
}

Rectifier::Warp Rectifier::warp_of(const Lens& lens, const cv::Mat2f& places) const {
  Warp warp;
  const cv::Matx33d ideal = matrix_of(rig_);
  if (lens.fisheye) {
    cv::fisheye::initUndistortRectifyMap(lens.matrix, lens.distortion, lens.rectified_from_raw, ideal, rig_.size,
                                         CV_16SC2, warp.whole, warp.fraction);
  } else {
    cv::initUndistortRectifyMap(lens.matrix, lens.distortion, lens.rectified_from_raw, ideal, rig_.size, CV_16SC2,
                                warp.whole, warp.fraction);
  }
  // Far from the middle, a distortion's polynomial folds back into the image. Only true pixels survive a round trip.
  cv::Mat2f returned;
  cv::remap(places, returned, warp.whole, {}, cv::INTER_NEAREST, cv::BORDER_CONSTANT, cv::Scalar::all(kNowhere));
  warp.seen.create(rig_.size);
  for (int y = 0; y < returned.rows; ++y) {
    for (int x = 0; x < returned.cols; ++x)
      warp.seen(y, x) = cv::norm(returned(y, x) - cv::Vec2f(cv::Vec2i(x, y))) < 10;
  }
  return warp;
}

Frame Rectifier::rectify(const Frame& frame) const {
  return {.left = remapped(frame.left, left_.whole, left_.fraction, cv::BORDER_REPLICATE),
          .right = right_.whole.empty() ? cv::Mat()
                                        : remapped(frame.right, right_.whole, right_.fraction, cv::BORDER_REPLICATE),
          .depth_m = remapped(frame.depth_m, left_.whole, {}, cv::BORDER_CONSTANT),
          .rig = rig_,
          .sweep = frame.sweep};
}

cv::Mat1b Rectifier::to_rectified(const cv::Mat1b& image) const {
  return remapped(image, left_.whole, {}, cv::BORDER_CONSTANT);
}

cv::Mat1b Rectifier::to_raw(const cv::Mat1b& image) const { return remapped(image, back_, {}, cv::BORDER_CONSTANT); }

cv::Point Rectifier::raw_pixel(cv::Point rectified) const {
  const auto raw = left_.whole.at<cv::Vec2s>(std::min(rectified.y, rig_.size.height - 1),
                                             std::min(rectified.x, rig_.size.width - 1));
  return {raw[0], raw[1]};
}

void Rectifier::hide_unseen(cv::Mat1f& disparity, int step) const {
  const auto sees = [&](const Warp& warp, int y, float x) {
    const cv::Point pixel(static_cast<int>(std::max(x, -1.0F) * static_cast<float>(step)), y * step);
    return warp.seen.empty() || (cv::Rect({}, rig_.size).contains(pixel) && warp.seen(pixel) != 0);
  };
  for (int y = 0; y < disparity.rows; ++y) {
    for (int x = 0; x < disparity.cols; ++x) {
      const auto column = static_cast<float>(x);
      if (!sees(left_, y, column) || !sees(right_, y, column - disparity(y, x))) disparity(y, x) = 0;
    }
  }
}

}  // namespace terracut
