#include "terracut/report/overlay.hpp"

#include <algorithm>
#include <array>
#include <opencv2/imgproc.hpp>

#include "terracut/base/error.hpp"
#include "terracut/camera/sensor/frame.hpp"

namespace terracut {
namespace {

/// Of 256.
struct Tint {
  cv::Vec3b colour;
  int strength = 0;
};

/// A pixel's tint follows from its `labels`, which are all of one size.
template <class TintAt>
cv::Mat3b tinted(const cv::Mat& image, const std::vector<cv::Mat1b>& labels, TintAt tint_at) {
  const cv::Size size = labels[0].size();
  require(image.size() == size, "the image is {}x{}, and its labels {}x{}", image.cols, image.rows, size.width,
          size.height);
  cv::Mat result;
  image.channels() == 1 ? cv::cvtColor(image, result, cv::COLOR_GRAY2BGR) : image.copyTo(result);
  std::vector<std::uint16_t> kept(std::size_t{3} * size.width);
  std::vector<std::uint16_t> added(kept.size());
  for (int y = 0; y < size.height; ++y) {
    // Labels come in blocks, so most rows take the tints of the one above.
    const auto differs = [&](const cv::Mat1b& each) { return !std::equal(each[y], each[y] + size.width, each[y - 1]); };
    for (int x = y == 0 || std::ranges::any_of(labels, differs) ? 0 : size.width; x < size.width; ++x) {
      const Tint tint = tint_at(y, x);
      for (int channel = 0; channel < 3; ++channel) {
        kept[3 * x + channel] = 256 - tint.strength;
        added[3 * x + channel] = tint.colour[channel] * tint.strength;
      }
    }
    std::uint8_t* __restrict row = result.ptr(y);
    for (std::size_t at = 0; at < kept.size(); ++at)
      row[at] = static_cast<std::uint16_t>(row[at] * kept[at] + added[at]) >> 8U;
  }
  return result;
}

std::array<Tint, 256> mask_tints() {
  std::array<Tint, 256> tints;
  for (int code = 1; code < 256; ++code) tints[code] = {mask_colour(code), 96};
  return tints;
}

}  // namespace

cv::Vec3b mask_colour(int code) {
  if (code == kGround) return {0, 255, 0};
  return code == kObstacle ? cv::Vec3b(0, 0, 255) : class_colour(code == 0 ? 0 : code + 2);
}

cv::Vec3b class_colour(int code) {
  static const std::array<cv::Vec3b, 12> kColours = {{{110, 150, 185},
                                                      {60, 75, 200},
                                                      {70, 150, 50},
                                                      {90, 215, 170},
                                                      {200, 120, 40},
                                                      {40, 190, 245},
                                                      {190, 70, 170},
                                                      {200, 200, 60},
                                                      {30, 120, 250},
                                                      {190, 160, 245},
                                                      {110, 60, 30},
                                                      {30, 70, 110}}};
  return code <= 0 ? cv::Vec3b(190, 190, 190) : kColours[(code - 1) % kColours.size()];
}

cv::Mat3b overlay(const cv::Mat& image, const cv::Mat1b& mask) {
  const std::array<Tint, 256> tints = mask_tints();
  return tinted(image, {mask}, [&](int y, int x) { return tints[mask(y, x)]; });
}

cv::Mat3b error_overlay(const cv::Mat& image, const cv::Mat1b& truth, const cv::Mat1b& result) {
  require(truth.size() == result.size(), "the truth and the result differ in size");
  const std::array<Tint, 256> tints = mask_tints();
  return tinted(image, {truth, result}, [&](int y, int x) {
    if (truth(y, x) == kUnknown || truth(y, x) == result(y, x)) return tints[truth(y, x)];
    return Tint{result(y, x) == kGround ? cv::Vec3b(255, 255, 0) : cv::Vec3b(140, 0, 0), 230};
  });
}

cv::Mat3b beside_map(const cv::Mat3b& picture, const GroundMap& map) {
  cv::Mat3b shown(map.cells.size(), cv::Vec3b(70, 70, 70));
  shown.setTo(cv::Scalar(110, 200, 110), map.cells == GroundMap::kFree);
  shown.setTo(mask_colour(kObstacle), map.cells == GroundMap::kOccupied);
  cv::rotate(shown, shown, cv::ROTATE_90_COUNTERCLOCKWISE);
  cv::resize(shown, shown, {picture.rows, picture.rows}, 0, 0, cv::INTER_AREA);
  cv::Mat3b both;
  cv::hconcat(picture, shown, both);
  return both;
}

}  // namespace terracut
