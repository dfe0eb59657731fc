#include "features/ground_features.hpp"

#include <opencv2/imgproc.hpp>

namespace terracut {
namespace {

cv::Size shrunk_size(cv::Size size, int shrink) {
  return {std::max(1, size.width / (2 * shrink)) * 2, std::max(1, size.height / (2 * shrink)) * 2};
}

cv::Mat3b shrunk(const cv::Mat3b& image, int shrink) {
  if (shrink == 1) return image;
  cv::Mat3b small;
  const cv::Size size = shrunk_size(image.size(), shrink);
  cv::resize(image(cv::Rect({}, size * shrink) & cv::Rect({}, image.size())), small, size, 0, 0, cv::INTER_AREA);
  return small;
}

}  // namespace

GroundFeatures::GroundFeatures(const WorkingImage& image, const GroundFix& ground, int shrink, bool with_position)
    : texture_(shrunk(image.fine, shrink), kLevels),
      plane_(ground.resized(shrunk_size(image.fine.size(), shrink))),
      position_gain_(with_position ? 0.4F : 0),
      users_(image.features),
      shrink_(shrink) {}

cv::Vec3f GroundFeatures::ray(cv::Point node) const {
  return plane_.ray(2 * static_cast<float>(node.x) + 0.5F, 2 * static_cast<float>(node.y) + 0.5F);
}

bool GroundFeatures::in_the_sky(cv::Point node) const { return ray(node - cv::Point(0, 1))[2] > 0; }

cv::Rect GroundFeatures::below_the_sky() const {
  int row = 0;
  while (row + 1 < size().height && in_the_sky({0, row}) && in_the_sky({size().width - 1, row})) ++row;
  return {0, row, size().width, size().height - row};
}

void GroundFeatures::describe(cv::Point node, float* out) const {
  const cv::Vec3f direction = ray(node);
  // In camera heights. Near the horizon, a small error in pitch would make it anything.
  const float aside = direction[1] / std::max(-direction[2], 0.03F * direction[0]);
  *out++ = position_gain_ * std::clamp(aside, -12.0F, 12.0F);
  for (int level = 0; level < kLevels; ++level) out = texture_.sample(level, node, out);
  if (users_.empty()) return;
  const cv::Point own = node * shrink_ + cv::Point(shrink_, shrink_) / 2;
  std::copy_n(users_.ptr<float>(std::min(own.y, users_.rows - 1), std::min(own.x, users_.cols - 1)), users_.channels(),
              out);
}

Scene GroundFeatures::scene_of(cv::Rect nodes) const {
  return texture_.scene_of(nodes, dimension(), [this](cv::Point node, float* out) { describe(node, out); });
}

void GroundFeatures::vary(float* features, bool obstacle, Random& random) {
  const auto within = [&](float limit) { return random.uniform(-limit, limit); };
  // The way ahead is nearly always clear within range, which must not teach that whatever lies ahead is ground.
  if (obstacle && random.uniform() < 0.1F) features[0] = 0;
  features[0] += within(0.85F);
  const float light = within(0.85F);
  const float contrast = within(0.5F);
  for (float* level = features + 1; level < features + kDimension; level += TexturePyramid::kChannels) {
    level[TexturePyramid::kBrightness] += light;
    for (int channel = TexturePyramid::kAcross; channel < TexturePyramid::kChannels; ++channel)
      level[channel] += contrast;
    // One draw gives a byte of noise for each channel.
    std::uint64_t bits = random.bits();
    for (int channel = 0; channel < TexturePyramid::kChannels; ++channel, bits >>= 8U) {
      level[channel] += (static_cast<float>(bits & 255U) - 127.5F) / 255;
    }
  }
}

}  // namespace terracut
