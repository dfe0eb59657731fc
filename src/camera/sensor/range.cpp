#include "terracut/camera/sensor/range.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "sensor/stereo.hpp"
#include "sensor/sweep_range.hpp"
#include "terracut/base/error.hpp"
#include "terracut/camera/sensor/rectifier.hpp"

namespace terracut {
namespace {

/// A usual lens, 70 degrees wide, for frames without a calibration.
constexpr double kGuessedFocalPerWidth = 0.7;
/// With this baseline, a depth camera's noise in disparity is about a stereo matcher's.
constexpr double kNominalBaselineM = 0.2;

/// A matcher's errors are alike over whole patches, so they show less between neighbours than they are. These are what
/// real roads and lawns have, in fine pixels, as matched and after refining on a sharper image.
constexpr float kMatchedNoisePx = 0.17F;
constexpr float kRefinedNoisePx = 0.11F;

/// Takes the middle sample of each fine pixel, since a mean across an edge would be a point in mid-air.
template <class ToDisparity>
cv::Mat1f sample(const cv::Mat& values, const WorkingImage& image, ToDisparity to_disparity) {
  cv::Mat1f disparity(image.fine.size());
  for (int y = 0; y < disparity.rows; ++y) {
    const auto* row = values.ptr<float>(std::min(y * image.step + image.step / 2, values.rows - 1));
    for (int x = 0; x < disparity.cols; ++x) {
      const float value = row[std::min(x * image.step + image.step / 2, values.cols - 1)];
      disparity(y, x) = value > 1e-6F && value < 1e6F ? static_cast<float>(to_disparity(value)) : 0;
    }
  }
  return disparity;
}

Rig fine_rig(const Frame& frame, const WorkingImage& image) {
  const cv::Size2d size = image.full_size;
  const double guess = kGuessedFocalPerWidth * size.width;
  const Rig rig = frame.rig.value_or(Rig{guess, guess, size.width / 2, size.height / 2});
  rig.check_fits(image.full_size);
  const double step = image.step;
  return {rig.fx / step,  rig.fy / step,    (rig.cx + 0.5) / step - 0.5, (rig.cy + 0.5) / step - 0.5,
          rig.baseline_m, image.fine.size()};
}

/// Rectified cameras may differ in their principal points, as Middlebury's do.
double disparity_offset(const Rig& rig) {
  return rig.left && rig.right && rig.left->distortion.empty() ? rig.right->matrix(0, 2) - rig.left->matrix(0, 2) : 0;
}

/// At a thousandth of its size, every obstacle would be a step that the robot can take.
void check_scale(const RangeImage& range) {
  constexpr double kNearestM = 0.05;
  constexpr double kFarthestM = 200;
  const int measured = cv::countNonZero(range.disparity);
  const int too_near = cv::countNonZero(range.disparity > range.depth_at(kNearestM));
  const int too_far = measured - cv::countNonZero(range.disparity > range.depth_at(kFarthestM));
  if (std::max(too_near, too_far) <= 0.9 * measured) return;
  throw InputError(
      "nearly all depth is {} m, as if it were 1000 times too {}: give the metres in its unit with --depth-scale",
      too_near > too_far ? fmt::format("under {}", kNearestM) : fmt::format("over {}", kFarthestM),
      too_near > too_far ? "small" : "large");
}

/// ROS gives minus infinity for what is too close to measure.
cv::Mat1b too_close_in(const cv::Mat1f& depth_m, const WorkingImage& image) {
  cv::Mat1b codes = cv::Mat1b::zeros(image.fine.size());
  for (int y = 0; y < codes.rows; ++y) {
    const float* row = depth_m[std::min(y * image.step + image.step / 2, depth_m.rows - 1)];
    for (int x = 0; x < codes.cols; ++x)
      codes(y, x) =
          row[std::min(x * image.step + image.step / 2, depth_m.cols - 1)] == -HUGE_VALF ? kObstacle : kUnknown;
  }
  return codes;
}

void measure_stereo(const Frame& frame, const WorkingImage& image, RangeImage& range) {
  // With less focal length times baseline than this, in fine pixels, ground a few metres away has only a few pixels of
  // disparity, and needs the sharper image to be of use.
  constexpr double kAmpleFocalBaseline = 30;
  const WorkingImage right = WorkingImage::of(frame.right);
  const int disparities = disparities_for(image.fine.cols, range.rig.fx, range.rig.baseline_m);
  const bool sharp = range.metric && range.depth_at(1) < kAmpleFocalBaseline;
  // Upside down, the second camera is on the left. In a mirror it is on the right again.
  const auto facing = [&](const cv::Mat& picture) {
    cv::Mat mirrored;
    if (frame.right_is_on_the_left) cv::flip(picture, mirrored, 1);
    return frame.right_is_on_the_left ? mirrored : picture;
  };
  const auto grey = [&](const WorkingImage& side) {
    cv::Mat1b result;
    cv::cvtColor(facing(side.sharp), result, cv::COLOR_BGR2GRAY);
    return result;
  };
  cv::Mat1f disparity = match_stereo(facing(image.fine), facing(right.fine), disparities);
  if (sharp) disparity = refined(disparity, grey(image), grey(right));
  range.disparity = facing(disparity);
  range.least_noise_px = sharp ? kRefinedNoisePx : kMatchedNoisePx;
  range.nearest_m = range.metric ? range.depth_at(disparities - 1) : 0;
}

double share_matched(const Frame& frame) {
  const std::shared_ptr<const Rectifier> rectifier = Rectifier::of(frame, nullptr);
  const Frame ideal = rectifier ? rectifier->rectify(frame) : frame;
  const WorkingImage image = WorkingImage::of(ideal.left);
  cv::Mat1f disparity =
      match_stereo(image.fine, WorkingImage::of(ideal.right).fine, disparities_for(image.fine.cols, 0, 0));
  cv::Mat1f seen(disparity.size(), 1e-3F);
  if (rectifier) {
    for (cv::Mat1f* values : {&disparity, &seen}) rectifier->hide_unseen(*values, image.step);
  }
  return cv::countNonZero(disparity > 1) / (1.0 + cv::countNonZero(seen));
}

}  // namespace

std::optional<Pairing> find_pairing(const Frame& frame) {
  // All are shares of the image. A right pairing matches most of it, and a wrong one still matches some by chance.
  constexpr double kMatchesWell = 0.4;
  const auto is_better = [](double other, double stated) { return other > 0.05 + 1.1 * stated; };
  const auto is_far_better = [](double other, double stated) { return other > 0.2 + 1.5 * stated; };

  frame.validate();
  const double stated = share_matched(frame);
  const bool raw = frame.rig && frame.rig->right;
  if (raw && is_better(share_matched({frame.left, frame.right}), stated)) return Pairing::kRectifiedAlready;
  if (stated >= kMatchesWell) return Pairing::kAsStated;
  const double swapped = share_matched({.left = frame.right, .right = frame.left, .rig = frame.rig});
  return is_far_better(swapped, stated) ? std::optional(Pairing::kSwapped) : std::nullopt;
}

RangeImage measure_range(const Frame& frame, const WorkingImage& image, std::optional<double> max_range_m) {
  frame.validate();
  RangeImage range{.rig = fine_rig(frame, image), .step = image.step};
  range.metric = range.rig.baseline_m > 0;
  if (!frame.depth_m.empty()) {
    range.metric = true;
    range.rig.baseline_m = std::max(range.rig.baseline_m, kNominalBaselineM);
    range.disparity = sample(frame.depth_m, image, [&](float depth) { return range.depth_at(depth); });
    check_scale(range);
    range.source = RangeSource::kDepth;
    range.known = too_close_in(frame.depth_m, image);
  } else if (!frame.disparity.empty()) {
    const double offset = frame.rig ? disparity_offset(*frame.rig) : 0;
    range.disparity = sample(frame.disparity, image, [&](float pixels) { return (pixels + offset) / image.step; });
    range.least_noise_px = kMatchedNoisePx;
  } else if (!frame.right.empty()) {
    measure_stereo(frame, image, range);
  } else if (frame.sweep) {
    if (!frame.rig) throw InputError("a lidar's points need the camera's calibration: give --calib or --intrinsics");
    range.metric = true;
    range.rig.baseline_m = kNominalBaselineM;
    draw_sweep(*frame.sweep, range);
  }
  if (!range.metric) range.rig.baseline_m = 1;

  if (max_range_m && !range.disparity.empty()) {
    if (!range.metric) throw InputError("a range limit in metres needs a calibration with a baseline: give --calib");
    cv::threshold(range.disparity, range.disparity, range.depth_at(*max_range_m), 0, cv::THRESH_TOZERO);
    range.limit_m = *max_range_m;
  }
  return range;
}

}  // namespace terracut
