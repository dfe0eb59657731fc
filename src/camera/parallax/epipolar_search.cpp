#include "parallax/epipolar_search.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <opencv2/imgproc.hpp>

namespace terracut {
namespace {

constexpr int kPatch = EpipolarSearch::kPatch;
constexpr int kLongestSearch = 128;

using Patch = std::array<std::uint8_t, std::size_t{kPatch} * kPatch>;

Patch patch_at(const cv::Mat1b& image, cv::Point corner) {
  Patch patch;
  for (int y = 0; y < kPatch; ++y) std::memcpy(&patch[y * kPatch], &image(corner.y + y, corner.x), kPatch);
  return patch;
}

int difference(const Patch& one, const Patch& other) {
  int sum = 0;
  for (std::size_t at = 0; at < one.size(); ++at) sum += std::abs(one[at] - other[at]);
  return sum;
}

/// Whether a patch there, with a border for gradients and blending, lies in the image.
bool fits(const cv::Mat1b& image, cv::Point corner) {
  return corner.x >= 1 && corner.y >= 1 && corner.x + kPatch + 1 < image.cols && corner.y + kPatch + 1 < image.rows;
}

/// Sums over a patch: of the products of its gradients, of those and its differences from another, and of squares.
struct Comparison {
  int xx = 0, xy = 0, yy = 0;
  int x_error = 0, y_error = 0;
  int squared_error = 0, squared_contrast = 0;
};

/// The other patch is moved by sixteenths of a pixel.
Comparison compare(const cv::Mat1b& from, const cv::Mat1b& in, cv::Point corner, cv::Point sixteenths) {
  const cv::Point place = corner + cv::Point(sixteenths.x >> 4, sixteenths.y >> 4);
  const int right = sixteenths.x & 15;
  const int down = sixteenths.y & 15;
  const auto own = [&](int x, int y) { return patch_at(from, corner + cv::Point(x, y)); };
  const auto other = [&](int x, int y) { return patch_at(in, place + cv::Point(x, y)); };
  const std::array around = {own(0, 0), own(-1, 0), own(1, 0), own(0, -1), own(0, 1)};
  const std::array corners = {other(0, 0), other(1, 0), other(0, 1), other(1, 1)};
  Comparison sums;
  for (std::size_t at = 0; at < around[0].size(); ++at) {
    const auto blended =
        static_cast<std::uint16_t>((16 - down) * ((16 - right) * corners[0][at] + right * corners[1][at]) +
                                   down * ((16 - right) * corners[2][at] + right * corners[3][at]) + 128);
    const auto error = static_cast<std::int16_t>(around[0][at] - (blended >> 8));
    const auto dx = static_cast<std::int16_t>(around[2][at] - around[1][at]);
    const auto dy = static_cast<std::int16_t>(around[4][at] - around[3][at]);
    const auto contrast = static_cast<std::int16_t>(around[0][at] - 128);
    sums.xx += dx * dx;
    sums.xy += dx * dy;
    sums.yy += dy * dy;
    sums.x_error += dx * error;
    sums.y_error += dy * error;
    sums.squared_error += error * error;
    sums.squared_contrast += contrast * contrast;
  }
  return sums;
}

}  // namespace

cv::Mat1b contrast_of(const cv::Mat1b& grey) {
  // In grey levels. Contrast below this is mostly noise, and is not amplified.
  constexpr float kFaint = 4;
  // A usual contrast then spans about a quarter of the byte to each side.
  constexpr float kGain = 48;
  cv::Mat1f detail;
  cv::Mat1f mean;
  const cv::Matx31f binomial(0.25F, 0.5F, 0.25F);
  cv::sepFilter2D(grey, detail, CV_32F, binomial, binomial);
  cv::boxFilter(grey, mean, CV_32F, {7, 7});
  detail -= mean;
  cv::blur(cv::abs(detail), mean, {7, 7});
  cv::Mat1b contrast(grey.size());
  std::transform(detail[0], detail[0] + detail.total(), mean[0], contrast[0], [](float own, float usual) {
    return static_cast<std::uint8_t>(std::clamp(128.5F + kGain * own / (usual + kFaint), 0.0F, 255.0F));
  });
  return contrast;
}

std::optional<EpipolarSearch::Match> EpipolarSearch::find(cv::Point corner, cv::Point2f direction,
                                                          float longest_px) const {
  // A patch must differ from itself, moved by this much along the line, by this much for each pixel.
  constexpr float kProbePx = 2;
  constexpr int kLeastTexture = 4;
  // The best place may differ by this share of what the best other place does.
  constexpr float kUniqueness = 0.8F;
  // Places this near to the best are the same match.
  constexpr int kSameMatch = 2;

  if (!fits(from_, corner) || !fits(from_, corner + cv::Point(kProbePx * direction))) return std::nullopt;
  const Patch patch = patch_at(from_, corner);
  if (difference(patch, patch_at(from_, corner + cv::Point(kProbePx * direction))) < kLeastTexture * std::ssize(patch))
    return std::nullopt;

  // One pixel at a time along the line's longer axis, and one to either side, since poses are never exact.
  const bool sideways = std::abs(direction.x) > std::abs(direction.y);
  const cv::Point2f stride = direction / (sideways ? std::abs(direction.x) : std::abs(direction.y));
  const cv::Point aside = sideways ? cv::Point(0, 1) : cv::Point(1, 0);
  const int wanted = std::min(cvCeil(longest_px * direction.dot(stride) / stride.dot(stride)) + 2, kLongestSearch);
  std::array<int, kLongestSearch> costs;
  int count = 0;
  int best = 0;
  cv::Point best_place;
  for (; count < wanted; ++count) {
    const cv::Point middle = corner + cv::Point(static_cast<float>(count - 1) * stride);
    if (!fits(in_, middle - aside) || !fits(in_, middle + aside)) break;
    costs[count] = INT_MAX;
    for (const cv::Point place : {middle, middle - aside, middle + aside}) {
      const int cost = difference(patch, patch_at(in_, place));
      if (cost >= costs[count]) continue;
      if (best == count || cost < costs[best]) std::tie(best, best_place) = std::pair(count, place);
      costs[count] = cost;
    }
  }
  if (best + 1 >= count) return std::nullopt;
  for (int other = 0; other < count; ++other) {
    if (std::abs(other - best) > kSameMatch && static_cast<float>(costs[best]) >= kUniqueness * costs[other])
      return std::nullopt;
  }
  return refine(corner, direction, best_place - corner);
}

/// Gauss-Newton steps, after Lucas and Kanade, which are held to the line only as firmly as the poses deserve.
std::optional<EpipolarSearch::Match> EpipolarSearch::refine(cv::Point corner, cv::Point2f direction,
                                                            cv::Point2f shift) const {
  constexpr int kSteps = 2;
  // How far the line itself may be off.
  constexpr float kLineNoisePx = 0.6F;
  // The errors of neighbouring pixels are alike, so a patch tells as much as this share of its pixels would alone.
  constexpr float kIndependentShare = 0.25F;
  // What is left between the two patches, as a share of the first one's own contrast, both squared.
  constexpr float kMostResidual = 0.5F;

  const cv::Vec2f across(-direction.y, direction.x);
  cv::Matx22f covariance;
  Comparison sums;
  for (int step = 0; step < kSteps; ++step) {
    const cv::Point sixteenths(16 * shift);
    if (!fits(in_, corner + cv::Point(sixteenths.x >> 4, sixteenths.y >> 4))) return std::nullopt;
    sums = compare(from_, in_, corner, sixteenths);
    // The gradients span two pixels.
    const float weight = kIndependentShare * kPatch * kPatch / static_cast<float>(sums.squared_error + 1) / 2;
    constexpr float kHold = 1 / (kLineNoisePx * kLineNoisePx);
    shift = cv::Point2f(sixteenths) / 16;
    covariance = (cv::Matx22f(sums.xx, sums.xy, sums.xy, sums.yy) * (weight / 2) + kHold * across * across.t()).inv();
    shift +=
        cv::Point2f(covariance * (cv::Vec2f(sums.x_error, sums.y_error) * weight - kHold * across.dot(shift) * across));
  }
  const cv::Vec2f along = direction;
  const float variance = along.dot(covariance * along);
  if (sums.squared_error > kMostResidual * sums.squared_contrast || !(variance > 0)) return std::nullopt;
  return Match{shift, variance, across.dot(covariance * across)};
}

}  // namespace terracut
