#include <algorithm>

#include "features/appearance.hpp"
#include "features/mobilenet.hpp"
#include "features/mobilenet_layers.hpp"

namespace terracut {
namespace {

/// There are far more of these than of the texture's, which must not be drowned.
constexpr float kGain = 0.6F;

/// What a network that was trained on ImageNet makes of each node's surroundings.
class Pretrained : public FeatureMap {
 public:
  Pretrained(const WorkingImage& image, cv::Range rows)
      : pixels_per_node_(2 * image.sharp.cols / image.fine.cols),
        top_(rows.start * pixels_per_node_),
        outputs_(run_mobilenet(image.sharp.rowRange(top_, rows.end * pixels_per_node_))) {}

  float* describe(cv::Point node, const cv::Vec3f& /*ray*/, float* out) const override {
    const cv::Point2f pixel = (cv::Point2f(node) + cv::Point2f(0.5F, 0.5F)) * pixels_per_node_ -
                              cv::Point2f(0.5F, 0.5F + static_cast<float>(top_));
    for (const auto& [stride, cells] : outputs_) {
      const auto locate = [stride = static_cast<float>(stride)](float at, int size) {
        const float place = std::clamp(at / stride, 0.0F, static_cast<float>(size - 1));
        const auto first = static_cast<int>(place);
        return std::tuple(first, std::min(first + 1, size - 1), place - static_cast<float>(first));
      };
      const auto [left, right, across] = locate(pixel.x, cells.cols);
      const auto [top, bottom, down] = locate(pixel.y, cells.rows);
      const std::array corners = {cells.ptr<float>(top, left), cells.ptr<float>(top, right),
                                  cells.ptr<float>(bottom, left), cells.ptr<float>(bottom, right)};
      const cv::Vec4f shares =
          kGain * cv::Vec4f((1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down);
      const int channels = cells.channels();
      float* __restrict values = out;
      for (int channel = 0; channel < channels; ++channel)
        values[channel] = shares[0] * corners[0][channel] + shares[1] * corners[1][channel] +
                          shares[2] * corners[2][channel] + shares[3] * corners[3][channel];
      out += channels;
    }
    return out;
  }

  static int cell_nodes(int feature) {
    // The stem has a stride of 2 pixels, which is one node of a small image.
    int stride = 1;
    for (const mobilenet::Block& block : mobilenet::kBlocks) {
      stride *= block.stride;
      feature -= block.is_output ? block.out : 0;
      if (feature < 0) break;
    }
    return stride;
  }

  /// Noise keeps the student from leaning on a few features that happen to tell the near ground apart.
  static void vary(float* features, bool /*obstacle*/, Random& random) {
    constexpr float kMostNoise = 0.6F;
    for (float* eight = features; eight < features + mobilenet::kOutputChannels; eight += 8) {
      std::uint64_t bits = random.bits();
      for (int channel = 0; channel < 8; ++channel, bits >>= 8U)
        eight[channel] += (static_cast<float>(bits & 255U) - 127.5F) * (kMostNoise / 127.5F);
    }
  }

 private:
  int pixels_per_node_;
  int top_;
  std::vector<MobilenetOutput> outputs_;
};

void add_pretrained(const WorkingImage& image, Appearance& appearance) {
  appearance.maps.push_back(std::make_shared<Pretrained>(image, appearance.rows));
}

}  // namespace

const FeatureGroup kPretrainedGroup{kPretrainedName, mobilenet::kOutputChannels, 1,
                                    add_pretrained,  Pretrained::vary,           Pretrained::cell_nodes};

}  // namespace terracut
