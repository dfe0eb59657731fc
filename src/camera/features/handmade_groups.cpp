// The groups of features that need no pretrained weights.

#include <algorithm>

#include "features/appearance.hpp"
#include "terracut/camera/features/colour_bins.hpp"
#include "terracut/camera/model.hpp"

namespace terracut {
namespace {

template <class Map>
void add_map(const WorkingImage& /*image*/, Appearance& appearance) {
  appearance.maps.push_back(std::make_shared<Map>(appearance.texture));
}

/// How far to the side a node would be if it were ground. Its row is no feature, since all that is taught in distant
/// rows is obstacle.
struct Sideways : FeatureMap {
  explicit Sideways(const std::shared_ptr<const TexturePyramid>& /*texture*/) {}

  float* describe(cv::Point /*node*/, const cv::Vec3f& ray, float* out) const override {
    // Nearer the horizon than this drop over distance, a small error in pitch would make the result anything.
    constexpr float kLeastDescent = 0.03F;
    constexpr float kWidestInCameraHeights = 12;
    constexpr float kToUnitSize = 0.4F;
    const float aside = ray[1] / std::max(-ray[2], kLeastDescent * ray[0]);
    *out++ = kToUnitSize * std::clamp(aside, -kWidestInCameraHeights, kWidestInCameraHeights);
    return out;
  }

  static void vary(float* features, bool obstacle, Random& random) {
    // The way ahead is nearly always clear within range, which must not teach that whatever lies ahead is ground.
    constexpr float kShareMovedAhead = 0.1F;
    constexpr float kMostShift = 0.85F;
    if (obstacle && random.uniform() < kShareMovedAhead) *features = 0;
    *features += random.uniform(-kMostShift, kMostShift);
  }
};

struct Texture : FeatureMap {
  static constexpr int kLevels = 5;
  static constexpr int kDimension = kLevels * TexturePyramid::kChannels;
  std::shared_ptr<const TexturePyramid> pyramid;

  explicit Texture(std::shared_ptr<const TexturePyramid> texture) : pyramid(std::move(texture)) {}

  float* describe(cv::Point node, const cv::Vec3f& /*ray*/, float* out) const override {
    for (int level = 0; level < kLevels; ++level) out = pyramid->sample(level, node, out);
    return out;
  }

  static int cell_nodes(int feature) { return 1 << (feature / TexturePyramid::kChannels); }

  static void vary(float* features, bool /*obstacle*/, Random& random) {
    // In doublings: about what a shadow does to light, and distance to contrast.
    constexpr float kMostLight = 0.85F;
    constexpr float kMostContrast = 0.5F;
    const float light = random.uniform(-kMostLight, kMostLight);
    const float contrast = random.uniform(-kMostContrast, kMostContrast);
    for (float* level = features; level < features + kDimension; level += TexturePyramid::kChannels) {
      level[TexturePyramid::kBrightness] += light;
      for (int channel = TexturePyramid::kAcross; channel < TexturePyramid::kChannels; ++channel)
        level[channel] += contrast;
      // One draw gives a byte of noise for each channel.
      std::uint64_t bits = random.bits();
      for (int channel = 0; channel < TexturePyramid::kChannels; ++channel, bits >>= 8U)
        level[channel] += (static_cast<float>(bits & 255U) - 127.5F) / 255;
    }
  }
};

/// A node's place in the image, the texture at each scale around it, and that above, below and beside it.
struct Surroundings : FeatureMap {
  struct Glance {
    int level, right, down;
  };
  static constexpr int kLevels = 7;
  static constexpr std::array<Glance, 8> kGlances = {
      {{2, 0, -6}, {2, 0, 6}, {3, 0, -16}, {3, 0, 16}, {4, -28, 0}, {4, 28, 0}, {5, 0, -48}, {5, 0, 48}}};
  static constexpr int kDimension = 2 + (kLevels + static_cast<int>(kGlances.size())) * TexturePyramid::kChannels;
  std::shared_ptr<const TexturePyramid> pyramid;

  explicit Surroundings(std::shared_ptr<const TexturePyramid> texture) : pyramid(std::move(texture)) {}

  float* describe(cv::Point node, const cv::Vec3f& /*ray*/, float* out) const override {
    const cv::Size2f size = pyramid->size();
    *out++ = 4 * (static_cast<float>(node.y) / size.height - 0.5F);
    *out++ = 4 * (static_cast<float>(node.x) / size.width - 0.5F);
    for (int level = 0; level < kLevels; ++level) out = pyramid->sample(level, node, out);
    for (const auto& [level, right, down] : kGlances) out = pyramid->sample(level, node + cv::Point(right, down), out);
    return out;
  }
};

void add_colour_bins(const WorkingImage& image, Appearance& appearance) {
  appearance.colour_bins = colour_bin_scene(image.coarse);
}

}  // namespace

const FeatureGroup kColourBinGroup{camera_features::kColourBins, 0, 0, add_colour_bins};
const FeatureGroup kSidewaysGroup{camera_features::kSideways, 1, 1, add_map<Sideways>, Sideways::vary};
const FeatureGroup kTextureGroup{camera_features::kTexture, Texture::kDimension, Texture::kLevels,
                                 add_map<Texture>,          Texture::vary,       Texture::cell_nodes};
const FeatureGroup kSurroundingsGroup{camera_features::kSurroundings, Surroundings::kDimension, Surroundings::kLevels,
                                      add_map<Surroundings>};

}  // namespace terracut
