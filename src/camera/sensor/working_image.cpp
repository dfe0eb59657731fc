#include "terracut/camera/sensor/working_image.hpp"

#include <algorithm>
#include <array>
#include <opencv2/imgproc.hpp>

#include "terracut/base/error.hpp"
#include "terracut/camera/sensor/frame.hpp"

namespace terracut {
namespace {

constexpr double kFinePixels = 120'000;

}  // namespace

WorkingImage WorkingImage::of(const cv::Mat& image) {
  Frame{.left = image}.validate();
  WorkingImage working{.full_size = image.size()};
  const int step = std::max(1, cvRound(std::sqrt(static_cast<double>(image.total()) / kFinePixels)));
  working.step = step;
  // Whole cells keep the grids exact multiples of each other, and shrinking by a whole factor is fast.
  const auto missing = [cell = 2 * step](int size) { return (cell - size % cell) % cell; };
  cv::Mat shrunk;
  cv::copyMakeBorder(image, shrunk, 0, missing(image.rows), 0, missing(image.cols),
                     cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
  const auto resized = [&](cv::Size size) {
    cv::Mat result = shrunk;
    if (size != shrunk.size()) cv::resize(shrunk, result, size, 0, 0, cv::INTER_AREA);
    if (result.channels() == 1) cv::cvtColor(result, result, cv::COLOR_GRAY2BGR);
    return result;
  };
  working.fine = resized(shrunk.size() / step);
  working.sharp = step == 1 ? cv::Mat(working.fine) : resized(working.fine.size() * 2);
  cv::resize(working.fine, working.coarse, working.fine.size() / 2, 0, 0, cv::INTER_AREA);
  return working;
}

WorkingImage WorkingImage::from_afar() const {
  const cv::Size size(std::max(1, fine.cols / 4) * 2, std::max(1, fine.rows / 4) * 2);
  WorkingImage small{.full_size = size};
  cv::resize(fine(cv::Rect({}, size * 2) & cv::Rect({}, fine.size())), small.fine, size, 0, 0, cv::INTER_AREA);
  small.sharp = sharp.size() == fine.size() ? small.fine : fine(cv::Rect({}, size * 2) & cv::Rect({}, fine.size()));
  return small;
}

cv::Mat1b WorkingImage::to_full_size(const cv::Mat1b& image) const {
  require(image.size() == fine.size() || image.size() == coarse.size(), "the image is on neither working grid");
  const int factor = image.size() == fine.size() ? step : 2 * step;
  cv::Mat1b full(full_size);
  std::vector<std::uint8_t> row(static_cast<std::size_t>(image.cols) * factor);
  for (int y = 0; y < full.rows; ++y) {
    if (y % factor == 0) {
      const std::uint8_t* source = image[y / factor];
      for (int offset = 0; offset < factor; ++offset) {
        for (int x = 0; x < image.cols; ++x) row[x * factor + offset] = source[x];
      }
    }
    std::copy_n(row.data(), full.cols, full[y]);
  }
  return full;
}

cv::Mat1b WorkingImage::to_nodes(const cv::Mat1b& codes) const {
  require(codes.size() == fine.size() || codes.size() == full_size, "the labels are not the size of the image");
  const int cell = codes.size() == fine.size() ? 2 : 2 * step;
  cv::Mat1b nodes(coarse.size());
  std::array<int, 256> votes{};
  for (int y = 0; y < nodes.rows; ++y) {
    for (int x = 0; x < nodes.cols; ++x) {
      const auto for_each_code = [&](auto visit) {
        for (int row = y * cell; row < std::min((y + 1) * cell, codes.rows); ++row) {
          std::for_each(codes[row] + x * cell, codes[row] + std::min((x + 1) * cell, codes.cols), visit);
        }
      };
      // Ties go to the higher code, so a label beats unknown, and an obstacle beats ground.
      int best = 0;
      for_each_code([&](std::uint8_t code) { best = std::max(best, ++votes[code] * 256 + code); });
      for_each_code([&](std::uint8_t code) { votes[code] = 0; });
      nodes(y, x) = static_cast<std::uint8_t>(best % 256);
    }
  }
  return nodes;
}

}  // namespace terracut
