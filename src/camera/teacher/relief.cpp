#include "teacher/relief.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

namespace terracut {
namespace {

/// No sensor is trusted to be better than this, in fine pixels of disparity.
constexpr float kLeastNoise = 0.1F;
/// A rise counts once it is this many times the noise.
constexpr float kClearRise = 6;
/// Rise over run. One such neighbour is enough for an obstacle, which takes a wall down to its foot.
constexpr float kUprightSlope = 1.5F;
/// The rows between two points that are compared.
constexpr int kLeastSpan = 2;
constexpr int kMostSpan = 40;

void find_points(const RangeImage& range, const GroundSurface& surface, PixelRelief& relief) {
  cv::medianBlur(range.disparity, relief.disparity, 3);
  // Scraps of range in the middle of a hole are nearly always wrong.
  cv::Mat1b filled;
  cv::blur(range.disparity > 0, filled, {9, 9});
  const cv::Size size = range.disparity.size();
  relief.heights.create(size);
  relief.aheads.create(size);
  relief.cells.create(size);
  const auto focal_baseline = static_cast<float>(range.depth_at(1));
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      float& disparity = relief.disparity(y, x);
      if (range.disparity(y, x) == 0 || filled(y, x) < 110) disparity = 0;
      if (disparity == 0) continue;
      const cv::Vec3f point =
          surface.point_at(static_cast<float>(x), static_cast<float>(y), focal_baseline / disparity);
      relief.heights(y, x) = point[2];
      relief.aheads(y, x) = point[0];
      relief.cells(y, x) = surface.cell_of(point);
    }
  }
}

/// From the differences between low points a little way apart in a row, so that slopes and steps hardly count.
void measure_noise(const GroundFix& fix, const GroundSurface& surface, PixelRelief& relief) {
  constexpr int kApart = 6;
  std::array<std::vector<float>, GroundSurface::kRings> gaps;
  for (int y = 0; y < relief.disparity.rows; ++y) {
    for (int x = y % kApart; x + kApart < relief.disparity.cols; x += kApart) {
      if (relief.disparity(y, x) == 0 || relief.disparity(y, x + kApart) == 0) continue;
      if (std::abs(relief.heights(y, x)) > 0.2F * surface.camera_height()) continue;
      gaps[cvRound(relief.cells(y, x).y)].push_back(std::abs(relief.heights(y, x) - relief.heights(y, x + kApart)));
    }
  }
  float measured = 0;
  for (int ring = 0; ring < GroundSurface::kRings; ++ring) {
    if (std::vector<float>& found = gaps[ring]; found.size() >= 20) {
      std::ranges::nth_element(found, found.begin() + std::ssize(found) / 2);
      measured = found[found.size() / 2];
    }
    const auto disparity = static_cast<float>(fix.rig.fx * fix.rig.baseline_m) / surface.middle_of({0, ring}).x;
    relief.noise[ring] = std::max(measured, surface.camera_height() * kLeastNoise / disparity);
  }
}

/// Whether the range jumps beside a pixel. There, matchers smear the nearer surface over the farther.
bool at_a_jump(const cv::Mat1f& disparity, int y, int x) {
  const float own = disparity(y, x);
  const float left = disparity(y, std::max(x - 1, 0));
  const float right = disparity(y, std::min(x + 1, disparity.cols - 1));
  return left > 0 && right > 0 && std::abs(left - right) > 0.5F + 0.1F * own;
}

/// The nearest row to `y` with range, up to two rows further on in `direction`, or -1.
int row_with_range(const cv::Mat1f& disparity, int y, int x, int direction) {
  for (int tries = 0; tries < 3 && y >= 0 && y < disparity.rows; ++tries, y += direction) {
    if (disparity(y, x) > 0) return y;
  }
  return -1;
}

/// Compares a pixel with those above and below it, as far apart as the least obstacle would be tall.
PixelRelief::Kind kind_at(const PixelRelief& relief, const Limits& limits, float rows_per_height, int y, int x) {
  const float least_rise = std::max(limits.step, kClearRise * relief.noise[cvRound(relief.cells(y, x).y)]);
  const int span =
      std::clamp(cvCeil(1.3F * least_rise * rows_per_height * relief.disparity(y, x)), kLeastSpan, kMostSpan);
  // Rise over run towards another row, or 0 if the rise could be noise.
  const auto steepness = [&](int direction) {
    const int other = row_with_range(relief.disparity, y + direction * span, x, direction);
    if (other < 0) return 0.0F;
    const float rise = std::abs(relief.heights(other, x) - relief.heights(y, x));
    // A matcher's terraces make a ramp look like stairs, so the run gains this share of its noise.
    constexpr float kRunDoubt = 0.3F;
    const float doubt = kRunDoubt * relief.least_noise_px * relief.aheads(y, x) / relief.disparity(y, x);
    return rise < least_rise ? 0 : rise / (std::abs(relief.aheads(other, x) - relief.aheads(y, x)) + doubt);
  };
  const float above = steepness(-1);
  const float below = steepness(1);
  if (std::max(above, below) > std::max(kUprightSlope, limits.slope)) return PixelRelief::kUpright;
  if (above > limits.slope && below > limits.slope) return PixelRelief::kUpright;
  return std::max(above, below) > limits.slope ? PixelRelief::kSloping : PixelRelief::kLevel;
}

}  // namespace

PixelRelief PixelRelief::of(const RangeImage& range, const GroundFix& fix, const GroundSurface& surface,
                            const Limits& limits) {
  PixelRelief relief{.least_noise_px = range.least_noise_px};
  find_points(range, surface, relief);
  measure_noise(fix, surface, relief);
  relief.kinds = cv::Mat1b::zeros(relief.disparity.size());
  const auto rows_per_height = static_cast<float>(fix.rig.fy / (fix.rig.fx * fix.rig.baseline_m));
  for (int y = 0; y < relief.kinds.rows; ++y) {
    for (int x = 0; x < relief.kinds.cols; ++x) {
      if (relief.disparity(y, x) == 0 || at_a_jump(relief.disparity, y, x)) continue;
      relief.kinds(y, x) = kind_at(relief, limits, rows_per_height, y, x);
    }
  }
  return relief;
}

}  // namespace terracut
