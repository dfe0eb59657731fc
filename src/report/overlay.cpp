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
  if (image.channels() == 1) {
    cv::cvtColor(image, result, cv::COLOR_GRAY2BGR);
  } else {
    image.copyTo(result);
  }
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

/// By CellState.
const std::array<cv::Vec3b, 5> kStateColours = {
    {{70, 70, 70}, {230, 200, 40}, {0, 170, 255}, {0, 220, 0}, {0, 0, 255}}};

/// Non-zero above the horizon, on the raw image's grid. A lens's distortion is left out, since it is only for a
/// picture.
cv::Mat1b above_horizon(const Segmentation& result) {
  cv::Mat1b above = cv::Mat1b::zeros(result.mask.size());
  if (!result.verdict.surface) return above;
  const Rig& rig = result.range.rig;
  const cv::Vec3d up =
      result.rectified_from_raw.t() * (result.verdict.surface->camera_from_ground() * cv::Vec3d(0, 0, 1));
  const bool turned = result.rectified_from_raw(1, 1) < 0;
  const double step = result.range.step;
  const cv::Point2d offset = cv::Point2d(result.rectified_mask.size() - result.mask.size()) / 2;
  const cv::Point2d centre = cv::Point2d(rig.cx, rig.cy) * step - offset;
  const cv::Point2d middle = turned ? cv::Point2d(above.cols, above.rows) - centre : centre;
  for (int y = 0; y < above.rows; ++y) {
    const auto start = static_cast<float>(up[2] * rig.fx * step + up[1] * (y - middle.y) - up[0] * middle.x);
    for (int x = 0; x < above.cols; ++x) above(y, x) = start + static_cast<float>(up[0]) * static_cast<float>(x) > 0;
  }
  return above;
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

cv::Mat3b overlay(const cv::Mat& image, const Segmentation& result) {
  const cv::Mat1b sky = above_horizon(result);
  return tinted(image, {result.mask, result.teacher, sky}, [&](int y, int x) {
    const bool measured = result.teacher(y, x) == result.mask(y, x);
    if (result.mask(y, x) == kUnknown || (sky(y, x) != 0 && !measured)) return Tint();
    return Tint{kStateColours[result.mask(y, x) + (measured ? 2 : 0)], 96};
  });
}

std::vector<std::pair<std::string, cv::Vec3b>> frame_legend() {
  return {{"measured ground", kStateColours[3]},
          {"inferred ground", kStateColours[1]},
          {"measured obstacle", kStateColours[4]},
          {"inferred obstacle", kStateColours[2]}};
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
  constexpr double kRingEveryM = 5;
  const int side = map.cells.cols / 2;
  const cv::Mat1b states = map.states(cv::Rect(0, (map.cells.rows - side) / 2, side, side));
  cv::Mat3b shown(states.size());
  std::transform(states.begin(), states.end(), shown.begin(), [](std::uint8_t state) { return kStateColours[state]; });
  cv::rotate(shown, shown, cv::ROTATE_90_COUNTERCLOCKWISE);
  cv::resize(shown, shown, {picture.rows, picture.rows}, 0, 0,
             picture.rows < side ? cv::INTER_AREA : cv::INTER_NEAREST);
  const double pixels_per_ring = kRingEveryM / map.resolution_m * picture.rows / side;
  for (int ring = 1; ring * pixels_per_ring < shown.rows && pixels_per_ring > 10; ++ring)
    cv::circle(shown, {shown.cols / 2, shown.rows}, cvRound(ring * pixels_per_ring), cv::Scalar::all(120), 1,
               cv::LINE_AA);
  cv::Mat3b both;
  cv::hconcat(picture, shown, both);
  return both;
}

}  // namespace terracut
