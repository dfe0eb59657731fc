#include "features/texture.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "terracut/base/fast_math.hpp"

namespace terracut {
namespace {

using enum TexturePyramid::Channel;
using Values = TexturePyramid::Values;

/// Darker than this, an image is mostly noise, which a logarithm would blow up.
constexpr float kBlackLevel = 8;

cv::Mat_<Values> first_level(const cv::Mat3b& fine) {
  cv::Mat1f table(1, 256);
  for (int value = 0; value < 256; ++value) table(value) = std::log2(static_cast<float>(value) + kBlackLevel);
  cv::Mat grey;
  cv::Mat1f light;
  cv::cvtColor(fine, grey, cv::COLOR_BGR2GRAY);
  cv::copyMakeBorder(grey, grey, 1, 1, 1, 1, cv::BORDER_REPLICATE);
  cv::LUT(grey, table, light);
  cv::Mat3b coarse;
  cv::resize(fine, coarse, fine.size() / 2, 0, 0, cv::INTER_AREA);

  cv::Mat_<Values> level(coarse.size());
  for (int y = 0; y < level.rows; ++y) {
    for (int x = 0; x < level.cols; ++x) {
      Values sums;
      for (int pixel = 0; pixel < 4; ++pixel) {
        const float* at = &light(2 * y + 1 + pixel / 2, 2 * x + 1 + pixel % 2);
        const float* above = at - light.cols;
        const float* below = at + light.cols;
        sums[kBrightness] += *at;
        sums[kAcross] += std::abs(at[1] - at[-1]);
        sums[kDown] += std::abs(*below - *above);
        sums[kSpots] += std::abs(above[-1] - above[1] - below[-1] + below[1]);
      }
      sums *= 0.25F;
      const cv::Vec3b& colour = coarse(y, x);
      sums[kRedness] = table(colour[2]) - table(colour[1]);
      sums[kBlueness] = table(colour[0]) - table(colour[1]);
      level(y, x) = sums;
    }
  }
  return level;
}

/// The contrast at this level's own scale. The other channels are means of those at the first level.
void add_broad_contrast(cv::Mat_<Values>& level) {
  for (int y = 0; y < level.rows; ++y) {
    const Values* above = level[std::max(y - 1, 0)];
    const Values* below = level[std::min(y + 1, level.rows - 1)];
    Values* row = level[y];
    for (int x = 0; x < level.cols; ++x) {
      row[x][kBroadAcross] =
          std::abs(row[std::min(x + 1, level.cols - 1)][kBrightness] - row[std::max(x - 1, 0)][kBrightness]);
      row[x][kBroadDown] = std::abs(below[x][kBrightness] - above[x][kBrightness]);
    }
  }
}

/// By a [1 3 3 1] filter each way, which keeps each coarser pixel centred on the two below it.
cv::Mat_<Values> halved(const cv::Mat_<Values>& level) {
  const auto blend = [](const Values& a, const Values& b, const Values& c, const Values& d) {
    return (a + d + (b + c) * 3) * 0.125F;
  };
  cv::Mat_<Values> half((level.rows + 1) / 2, (level.cols + 1) / 2);
  std::vector<Values> row(level.cols);
  for (int y = 0; y < half.rows; ++y) {
    const auto line = [&](int offset) { return level[std::clamp(2 * y + offset, 0, level.rows - 1)]; };
    const Values* lines[] = {line(-1), line(0), line(1), line(2)};
    for (int x = 0; x < level.cols; ++x) row[x] = blend(lines[0][x], lines[1][x], lines[2][x], lines[3][x]);
    for (int x = 0; x < half.cols; ++x) {
      const auto at = [&](int offset) -> const Values& { return row[std::clamp(2 * x + offset, 0, level.cols - 1)]; };
      half(y, x) = blend(at(-1), at(0), at(1), at(2));
    }
  }
  return half;
}

void bring_to_unit_size(cv::Mat_<Values>& level) {
  for (Values& values : std::span(level[0], level.total())) {
    values[kBrightness] -= 6.3F;
    for (const int channel : {kRedness, kBlueness}) values[channel] = std::clamp(6 * values[channel], -5.0F, 5.0F);
    for (int channel = kAcross; channel < TexturePyramid::kChannels; ++channel) {
      values[channel] = 0.9F * (rough_log2(values[channel] + 0.02F) + 2.7F);
    }
  }
}

}  // namespace

TexturePyramid::TexturePyramid(const cv::Mat3b& fine, int levels) : levels_{first_level(fine)} {
  add_broad_contrast(levels_[0]);
  for (int index = 1; index < levels; ++index) {
    // A level holds the mean contrast of the one below, which is steadier than its own.
    cv::Mat_<Values> finer = index > 1 ? levels_.back().clone() : levels_.back();
    if (index > 1) add_broad_contrast(finer);
    levels_.push_back(halved(finer));
  }
  for (cv::Mat_<Values>& level : levels_) bring_to_unit_size(level);
}

float* TexturePyramid::sample(int level, cv::Point node, float* out) const {
  const cv::Mat_<Values>& values = levels_[level];
  const auto locate = [level](int at, int size) {
    const float place = std::clamp((static_cast<float>(at) + 0.5F) / static_cast<float>(1 << level) - 0.5F, 0.0F,
                                   static_cast<float>(size - 1));
    const auto first = static_cast<int>(place);
    return std::tuple(first, std::min(first + 1, size - 1), place - static_cast<float>(first));
  };
  const auto [left, right, across] = locate(node.x, values.cols);
  const auto [top, bottom, down] = locate(node.y, values.rows);
  const Values upper = values(top, left) + (values(top, right) - values(top, left)) * across;
  const Values lower = values(bottom, left) + (values(bottom, right) - values(bottom, left)) * across;
  const Values blended = upper + (lower - upper) * down;
  return std::copy_n(blended.val, kChannels, out);
}

Scene TexturePyramid::scene_of(cv::Rect nodes, int dimension,
                               const std::function<void(cv::Point, float*)>& describe) const {
  Scene scene{Graph::grid(nodes.width, nodes.height), Features::dense(nodes.area(), dimension), edge_features(nodes)};
  tbb::parallel_for(0, nodes.height, [&](int y) {
    for (int x = 0; x < nodes.width; ++x) describe(nodes.tl() + cv::Point(x, y), scene.nodes.row(y * nodes.width + x));
  });
  return scene;
}

Features TexturePyramid::edge_features(cv::Rect nodes) const {
  constexpr int kBins = kEdgeFeatures / 2;
  const cv::Mat_<Values> values = levels_[0](nodes);
  Features features = Features::indicators(0, kEdgeFeatures, 1);
  features.positions.reserve(2 * values.total());
  for (const int down : {0, 1}) {
    for (int y = 0; y + down < values.rows; ++y) {
      const Values* from = values[y];
      const Values* to = values[y + down] + 1 - down;
      for (int x = 0; x + 1 - down < values.cols; ++x) {
        const auto gap = [&](Channel channel) { return std::abs(from[x][channel] - to[x][channel]); };
        const float contrast = gap(kBrightness) + 0.3F * (gap(kRedness) + gap(kBlueness));
        const int bin = std::clamp(static_cast<int>(1.4F * rough_log2(contrast + 1e-3F) + 5), 0, kBins - 1);
        features.positions.push_back(down * kBins + bin);
      }
    }
  }
  return features;
}

}  // namespace terracut
