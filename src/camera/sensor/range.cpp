#include "terracut/camera/sensor/range.hpp"

#include <algorithm>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "terracut/base/error.hpp"
#include "terracut/camera/sensor/rectifier.hpp"

namespace terracut {
namespace {

/// A usual lens, 70 degrees wide, for frames without a calibration.
constexpr double kGuessedFocalPerWidth = 0.7;
/// With this baseline, a depth camera's noise in disparity is about a stereo matcher's.
constexpr double kNominalBaselineM = 0.2;

/// Where a row has no contrast there is nothing to match, and the matcher only carries its neighbours across.
cv::Mat1b find_blank(const cv::Mat& grey) {
  cv::Mat contrast;
  cv::morphologyEx(grey, contrast, cv::MORPH_GRADIENT, cv::Mat1b::ones(1, 9));
  cv::dilate(contrast, contrast, cv::Mat1b::ones(5, 1));
  return contrast <= 2;
}

cv::Mat1f match_stereo(const cv::Mat3b& left, const cv::Mat3b& right) {
  constexpr int kBlock = 5;
  const int disparities = std::max(48, (left.cols / 10 + 15) / 16 * 16);
  // The matcher gives up on as many columns as it has disparities, so it gets that many spare ones.
  const auto prepared = [&](const cv::Mat3b& image) {
    cv::Mat grey;
    cv::cvtColor(image, grey, cv::COLOR_BGR2GRAY);
    cv::copyMakeBorder(grey, grey, 0, 0, disparities, 0, cv::BORDER_REPLICATE);
    return grey;
  };
  const cv::Mat grey = prepared(left);
  cv::Mat sixteenths;
  cv::StereoSGBM::create(0, disparities, kBlock, 8 * kBlock * kBlock, 32 * kBlock * kBlock, 1, 31, 10, 60, 1,
                         cv::StereoSGBM::MODE_SGBM_3WAY)
      ->compute(grey, prepared(right), sixteenths);
  sixteenths.setTo(0, find_blank(grey));

  cv::Mat1f disparity(left.size());
  for (int y = 0; y < disparity.rows; ++y) {
    const std::int16_t* found = sixteenths.ptr<std::int16_t>(y) + disparities;
    for (int x = 0; x < disparity.cols; ++x) {
      const bool seen_by_both = found[x] > 0 && found[x] <= 16 * (x - kBlock / 2);
      disparity(y, x) = seen_by_both ? static_cast<float>(found[x]) / 16 : 0;
    }
  }
  return disparity;
}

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

double share_matched(const Frame& frame) {
  const std::shared_ptr<const Rectifier> rectifier = Rectifier::of(frame, nullptr);
  const Frame ideal = rectifier ? rectifier->rectify(frame) : frame;
  const WorkingImage image = WorkingImage::of(ideal.left);
  cv::Mat1f disparity = match_stereo(image.fine, WorkingImage::of(ideal.right).fine);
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
  } else if (!frame.disparity.empty()) {
    const double offset = frame.rig ? disparity_offset(*frame.rig) : 0;
    range.disparity = sample(frame.disparity, image, [&](float pixels) { return (pixels + offset) / image.step; });
  } else if (!frame.right.empty()) {
    range.disparity = match_stereo(image.fine, WorkingImage::of(frame.right).fine);
  }
  if (!range.metric) range.rig.baseline_m = 1;

  if (max_range_m && !range.disparity.empty()) {
    if (!range.metric) throw InputError("a range limit in metres needs a calibration with a baseline: give --calib");
    cv::threshold(range.disparity, range.disparity, range.depth_at(*max_range_m), 0, cv::THRESH_TOZERO);
  }
  return range;
}

}  // namespace terracut
