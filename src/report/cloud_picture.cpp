#include "terracut/report/cloud_picture.hpp"

#include <algorithm>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// Right, down, and away from the viewer.
cv::Point3d project(const Position& position) {
  const double across = 0.866 * position[0] - 0.5 * position[1];
  const double along = 0.5 * position[0] + 0.866 * position[1];
  return {across, -0.6 * along - 0.8 * position[2], 0.8 * along - 0.6 * position[2]};
}

std::pair<double, double> bulk_of(std::vector<double> values) {
  const std::ptrdiff_t strays = std::ssize(values) / 200;
  std::ranges::nth_element(values, values.begin() + strays);
  const double low = values[strays];
  std::ranges::nth_element(values, values.end() - 1 - strays);
  const double high = *(values.end() - 1 - strays);
  const double margin = 0.05 * (high - low) + 1e-6;
  return {low - margin, high + margin};
}

}  // namespace

cv::Mat3b draw_cloud(const Cloud& cloud, std::span<const cv::Vec3b> colours) {
  require(colours.size() == cloud.positions.size(), "{} colours for {} points", colours.size(), cloud.positions.size());
  cv::Mat3b picture(540, 800, cv::Vec3b(255, 255, 255));
  std::vector<double> xs;
  std::vector<double> ys;
  for (std::size_t point = 0; point < colours.size(); ++point) {
    if (!cloud.usable(point)) continue;
    xs.push_back(project(cloud.positions[point]).x);
    ys.push_back(project(cloud.positions[point]).y);
  }
  if (xs.empty()) return picture;
  const int dot = xs.size() < 30'000 ? 4 : 2;
  const auto [left, right] = bulk_of(std::move(xs));
  const auto [top, bottom] = bulk_of(std::move(ys));
  const double scale = std::min(picture.cols / (right - left), picture.rows / (bottom - top));

  cv::Mat1d nearest(picture.size(), HUGE_VAL);
  for (std::size_t point = 0; point < colours.size(); ++point) {
    const cv::Point3d seen = project(cloud.positions[point]);
    const double x = (seen.x - (left + right) / 2) * scale + picture.cols / 2.0;
    const double y = (seen.y - (top + bottom) / 2) * scale + picture.rows / 2.0;
    if (!cloud.usable(point) || !(x >= 0 && y >= 0 && x < picture.cols - dot && y < picture.rows - dot)) continue;
    for (int at = 0; at < dot * dot; ++at) {
      const cv::Point pixel(static_cast<int>(x) + at % dot, static_cast<int>(y) + at / dot);
      if (seen.z >= nearest(pixel)) continue;
      nearest(pixel) = seen.z;
      picture(pixel) = colours[point];
    }
  }
  // Darkening what lies just behind something nearer draws outlines, without which a cloud looks flat.
  for (int y = 0; y + 1 < picture.rows; ++y) {
    for (int x = 0; x + 1 < picture.cols; ++x) {
      const double behind = (nearest(y, x) - std::min(nearest(y + 1, x), nearest(y, x + 1))) * scale;
      if (std::isfinite(behind) && behind > 0) picture(y, x) *= 1 - std::min(0.45, behind / 40);
    }
  }
  return picture;
}

}  // namespace terracut
