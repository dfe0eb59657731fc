#include "terracut/report/terrain_picture.hpp"

#include <opencv2/imgproc.hpp>

namespace terracut {
namespace {

constexpr int kMostPixels = 600;
/// A small window is enlarged to about this, so that marks on it stay small.
constexpr int kLeastPixels = 300;

const cv::Vec3b kWhite(255, 255, 255);
const cv::Vec3b kRed(30, 30, 220);
const cv::Vec3b kBlue(220, 90, 20);
const cv::Vec3b kOrange(0, 150, 255);
const cv::Vec3b kBrown(20, 70, 130);
const cv::Vec3b kGreen(130, 200, 130);

std::int64_t stride_of(const Window& window) { return (std::max(window.width, window.height) - 1) / kMostPixels + 1; }

cv::Mat1f sample(const Raster& raster, const Window& window) {
  const std::int64_t stride = stride_of(window);
  cv::Mat1f values(static_cast<int>((window.height - 1) / stride + 1),
                   static_cast<int>((window.width - 1) / stride + 1));
  for (int row = 0; row < values.rows; ++row) {
    for (int column = 0; column < values.cols; ++column)
      values(row, column) = raster.at(window.column + column * stride, window.row + window.height - 1 - row * stride);
  }
  return values;
}

template <class ColourOf>
cv::Mat3b paint(const cv::Mat1f& values, ColourOf colour_of) {
  cv::Mat3b picture(values.size());
  std::transform(values.begin(), values.end(), picture.begin(),
                 [&](float value) { return std::isnan(value) ? kWhite : colour_of(value); });
  const int zoom = std::max(1, kLeastPixels / std::max(picture.cols, picture.rows));
  cv::resize(picture, picture, {}, zoom, zoom, cv::INTER_NEAREST);
  return picture;
}

/// Through evenly spaced colours, as `share` runs from 0 to 1.
cv::Vec3b blend(std::span<const cv::Vec3b> colours, float share) {
  const float place = (share > 0 ? std::min(share, 0.9999F) : 0) * static_cast<float>(colours.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const float beyond = place - static_cast<float>(below);
  return cv::Vec3f(colours[below]) * (1 - beyond) + cv::Vec3f(colours[below + 1]) * beyond;
}

}  // namespace

cv::Mat3b draw_hillshade(const Raster& heights, const Window& window) {
  constexpr float kExaggeration = 2;
  const cv::Mat1f values = sample(heights, window);
  const auto per_step = static_cast<float>(kExaggeration / (heights.cell_m() * static_cast<double>(stride_of(window))));
  cv::Mat1f light(values.size());
  for (int row = 0; row < values.rows; ++row) {
    for (int column = 0; column < values.cols; ++column) {
      const float here = values(row, column);
      const auto slope_to = [&](float other) { return std::isnan(other) ? 0 : (other - here) * per_step; };
      const float east = slope_to(values(row, std::min(column + 1, values.cols - 1)));
      const float south = slope_to(values(std::min(row + 1, values.rows - 1), column));
      light(row, column) =
          std::isnan(here) ? here : (0.707F + 0.5F * (east + south)) / std::sqrt(1 + east * east + south * south);
    }
  }
  return paint(light, [](float value) { return cv::Vec3b::all(cv::saturate_cast<std::uint8_t>(90 + 150 * value)); });
}

cv::Mat3b draw_values(const Raster& values, const Window& window, float low, float high) {
  const std::array<cv::Vec3b, 4> colours = {{{84, 1, 68}, {142, 104, 49}, {121, 183, 53}, {37, 231, 253}}};
  return paint(sample(values, window), [&](float value) { return blend(colours, (value - low) / (high - low)); });
}

cv::Mat3b draw_errors(const Raster& errors, const Window& window, float most) {
  const std::array colours = {kBlue, cv::Vec3b::all(225), kRed};
  return paint(sample(errors, window), [&](float value) { return blend(colours, 0.5F + value / most / 2); });
}

void mark_suspects(cv::Mat3b& picture, std::span<const Suspect> suspects, const Window& window, double cell_m) {
  const auto share = [&](double metres, std::int64_t first, std::int64_t cells) {
    return (metres / cell_m - static_cast<double>(first)) / static_cast<double>(cells);
  };
  for (const Suspect& suspect : suspects) {
    const cv::Point2d place(picture.cols * share(suspect.position[0], window.column, window.width),
                            picture.rows * (1 - share(suspect.position[1], window.row, window.height)));
    cv::circle(picture, place, suspect.kind == Suspect::kStep ? 1 : 3, std::array{kRed, kBlue, kOrange}[suspect.kind],
               cv::FILLED);
  }
}

cv::Mat3b draw_section(std::span<const SectionPoint> points, double length_m, double middle_z) {
  cv::Mat3b picture(300, kMostPixels, kWhite);
  const double scale = picture.cols / length_m;
  // The ground goes on top.
  for (const bool ground : {false, true}) {
    for (const auto& [along, z, kind] : points) {
      const double row = picture.rows * 0.6 - (z - middle_z) * scale;
      if ((kind == PointKind::kGround) != ground || row < 0 || row >= picture.rows - 1) continue;
      const int x = std::clamp(static_cast<int>(along * scale), 0, picture.cols - 2);
      const int y = static_cast<int>(row);
      const cv::Vec3b colour = ground ? kBrown : kind == PointKind::kOther ? kGreen : kRed;
      picture(y, x) = picture(y, x + 1) = picture(y + 1, x) = picture(y + 1, x + 1) = colour;
    }
  }
  return picture;
}

std::vector<std::pair<std::string, cv::Vec3b>> section_legend() {
  return {{"ground", kBrown}, {"other", kGreen}, {"noise", kRed}};
}

}  // namespace terracut
