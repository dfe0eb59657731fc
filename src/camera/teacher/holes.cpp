#include "terracut/camera/teacher/holes.hpp"

#include <opencv2/imgproc.hpp>

namespace terracut {
namespace {

/// In fine pixels. At 2 m that is a few centimetres.
constexpr int kLongestSmallHole = 4;
/// Ground at a grazing angle stops returning depth sooner than a wall does, at about this share of the range.
constexpr double kWellInside = 0.7;
/// Every depth camera for robots reaches at least this far, even if nothing that far has been in view.
constexpr double kLeastReachM = 3;

void fill_line(float* values, int count, int stride) {
  for (int at = 0, last = -1; at < count; ++at) {
    const float after = values[at * stride];
    if (after == 0) continue;
    const int first = std::exchange(last, at);
    if (first < 0 || at - first == 1 || at - first > kLongestSmallHole + 1) continue;
    // Across a jump, the hole takes the sides' own values, so that the jump stays one.
    const float before = values[first * stride];
    const bool jump = std::abs(after - before) > 0.1F * std::max(after, before);
    for (int between = first + 1; between < at; ++between) {
      const float share = static_cast<float>(between - first) / static_cast<float>(at - first);
      values[between * stride] = jump ? std::min(before, after) : before + (after - before) * share;
    }
  }
}

}  // namespace

cv::Mat1f with_small_holes_filled(const cv::Mat1f& disparity) {
  cv::Mat1f filled = disparity.clone();
  for (int x = 0; x < filled.cols; ++x) fill_line(&filled(0, x), filled.rows, filled.cols);
  for (int y = 0; y < filled.rows; ++y) fill_line(filled[y], filled.cols, 1);
  return filled;
}

double farthest_depth_m(const RangeImage& range) {
  // A few pixels are often wild.
  constexpr std::size_t kOutliersIn = 100;
  constexpr std::size_t kEvery = 13;
  if (range.source != RangeSource::kDepth) return 0;
  std::vector<float> values;
  for (std::size_t at = 0; at < range.disparity.total(); at += kEvery) {
    if (range.disparity[0][at] > 0) values.push_back(range.disparity[0][at]);
  }
  if (values.empty()) return 0;
  const auto farthest = values.begin() + static_cast<std::ptrdiff_t>(values.size() / kOutliersIn);
  std::ranges::nth_element(values, farthest);
  return range.depth_at(*farthest);
}

cv::Mat1b find_voids(const RangeImage& range, const Footing& footing, double reach_m) {
  // Beyond this, even a camera that returns distant walls has holes in the ground.
  constexpr double kLongestReachM = 6;
  if (range.source != RangeSource::kDepth) return {};
  const double inside =
      range.depth_at(kWellInside * std::min(std::clamp(reach_m, kLeastReachM, kLongestReachM), range.limit_m));
  cv::Mat1b voids = with_small_holes_filled(range.disparity) == 0;
  for (int y = 0; y < voids.rows; ++y) {
    for (int x = 0; x < voids.cols; ++x) voids(y, x) = footing.plane.plane.at(x, y) > inside ? voids(y, x) : 0;
  }
  if (!range.hidden.empty()) voids.setTo(0, range.hidden);
  return voids;
}

}  // namespace terracut
