#include "features/mobilenet.hpp"

#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "features/mobilenet_layers.hpp"

namespace terracut {
namespace {

using Channels = std::vector<cv::Mat1f>;
using Activation = float (*)(float);

float linear(float value) { return value; }
float rectified(float value) { return std::max(value, 0.0F); }
float hard_sigmoid(float value) { return std::clamp(value / 6 + 0.5F, 0.0F, 1.0F); }
float hard_swish(float value) { return value * hard_sigmoid(value); }

/// The network as its paper gives it, one channel and one tap at a time.
class SlowNetwork {
 public:
  Channels convolve(const Channels& in, int count, int kernel, int stride, Activation activation) {
    const int depth = kernel > 1 && std::ssize(in) == count ? 1 : static_cast<int>(in.size());
    const float* taps = take(count * kernel * kernel * depth);
    const float* bias = take(count);
    Channels out;
    for (int channel = 0; channel < count; ++channel) {
      cv::Mat1f sum((in[0].rows - 1) / stride + 1, (in[0].cols - 1) / stride + 1, bias[channel]);
      for (int at = 0; at < kernel * kernel * depth; ++at) {
        const cv::Mat1f& source = in[depth == 1 ? channel : at % depth];
        const float weight = kernel == 1 ? taps[at * count + channel] : taps[channel * kernel * kernel * depth + at];
        const cv::Point offset(at / depth % kernel - kernel / 2, at / depth / kernel - kernel / 2);
        for (int pixel = 0; pixel < sum.rows * sum.cols; ++pixel) {
          const cv::Point from = cv::Point(pixel % sum.cols, pixel / sum.cols) * stride + offset;
          if (from.inside({{}, source.size()})) sum[0][pixel] += weight * source(from);
        }
      }
      std::transform(sum.begin(), sum.end(), sum.begin(), activation);
      out.push_back(sum);
    }
    return out;
  }

  Channels run(const mobilenet::Block& block, const Channels& in) {
    const Activation activation = block.hard_swish ? hard_swish : rectified;
    Channels flow = block.wide == std::ssize(in) ? in : convolve(in, block.wide, 1, 1, activation);
    flow = convolve(flow, block.wide, block.kernel, block.stride, activation);
    if (block.squeezed > 0) {
      Channels gates;
      for (const cv::Mat1f& channel : flow) gates.emplace_back(1, 1, static_cast<float>(cv::mean(channel)[0]));
      gates = convolve(convolve(gates, block.squeezed, 1, 1, rectified), block.wide, 1, 1, hard_sigmoid);
      for (int channel = 0; channel < block.wide; ++channel) flow[channel] *= gates[channel](0);
    }
    flow = convolve(flow, block.out, 1, 1, linear);
    for (int channel = 0; channel < block.out && block.stride == 1 && flow.size() == in.size(); ++channel)
      flow[channel] += in[channel];
    return flow;
  }

  cv::Mat standardised(const Channels& in) {
    const float* means = take(in.size());
    const float* gains = take(in.size());
    Channels out;
    for (std::size_t at = 0; at < in.size(); ++at)
      out.emplace_back(cv::min(cv::max((in[at] - means[at]) * gains[at], -5), 5));
    cv::Mat cells;
    cv::merge(out, cells);
    return cells;
  }

  std::span<const float> weights = mobilenet_weights();

 private:
  const float* take(std::size_t count) { return std::exchange(weights, weights.subspan(count)).data(); }
};

TEST(Mobilenet, AgreesWithPlainLoops) {
  if (!has_mobilenet()) GTEST_SKIP() << "this build has no pretrained weights";
  cv::Mat3b image(37, 70);
  cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, 256);
  cv::GaussianBlur(image, image, {3, 3}, 0);
  cv::Mat3f levels;
  cv::pow(cv::Mat3f(image) / 255, 0.6, levels);
  Channels bgr;
  cv::split(levels * 255, bgr);

  SlowNetwork slow;
  Channels flow = {(bgr[2] - 123.7) / 58.4, (bgr[1] - 116.3) / 57.1, (bgr[0] - 103.5) / 57.4};
  flow = slow.convolve(flow, mobilenet::kStemChannels, 3, 2, hard_swish);
  // The second run reuses the buffers of the first.
  run_mobilenet(cv::Mat3b::zeros(image.size()));
  const std::vector<MobilenetOutput> fast = run_mobilenet(image);
  std::size_t compared = 0;
  for (const mobilenet::Block& block : mobilenet::kBlocks) {
    flow = slow.run(block, flow);
    if (!block.is_output) continue;
    EXPECT_LT(cv::norm(slow.standardised(flow), fast.at(compared++).cells, cv::NORM_INF), 1e-3);
  }
  EXPECT_EQ(compared, 3);
  EXPECT_TRUE(slow.weights.empty());
}

}  // namespace
}  // namespace terracut
