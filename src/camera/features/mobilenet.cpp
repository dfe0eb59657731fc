#include "features/mobilenet.hpp"

#include "terracut/base/error.hpp"

#ifdef TERRACUT_PACKED_WEIGHTS

#include <xnnpack.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <memory>
#include <mutex>

#include "features/mobilenet_layers.hpp"
#include "terracut/network/multiply.hpp"

namespace terracut {
namespace {

using mobilenet::Block;

// As tools/pack_weights.cpp wrote them.
alignas(float) constexpr unsigned char kPackedWeights[] = {
#embed TERRACUT_PACKED_WEIGHTS
};

void check(xnn_status status) {
  if (status == xnn_status_out_of_memory) throw std::bad_alloc();
  if (status != xnn_status_success)
    throw Error("the pretrained network cannot run: XNNPACK gave the status {}", static_cast<int>(status));
}

/// Pixels row by row, each with its channels together.
struct Tensor {
  cv::Size size;
  int channels = 0;
  std::vector<float> values;

  /// It never shrinks, since growing again would clear it. XNNPACK may read a few bytes past its end.
  float* reshape(cv::Size new_size, int new_channels) {
    std::tie(size, channels) = std::pair(new_size, new_channels);
    values.resize(std::max(values.size(), count() + XNN_EXTRA_BYTES));
    return values.data();
  }
  std::size_t pixels() const { return size.area(); }
  std::size_t count() const { return pixels() * channels; }
};

using Operator = std::unique_ptr<xnn_operator, decltype([](xnn_operator_t owned) { xnn_delete_operator(owned); })>;

/// The network for one size of image, with its own buffers. It serves one thread at a time.
///
/// XNNPACK runs the layers that look at neighbours. Those that mix one pixel's channels are matrix products, which
/// multiply() does about twice as fast on AVX2, where Debian's XNNPACK keeps one of its sums in memory.
class Runtime {
 public:
  explicit Runtime(cv::Size size) : size_(size) {
    static const xnn_status initialised = xnn_initialize(nullptr);
    check(initialised);
    check(xnn_create_hardswish_nc_f32(1, 1, 1, 0, std::out_ptr(hard_swish_)));
  }

  cv::Size size() const { return size_; }

  std::vector<MobilenetOutput> run(const cv::Mat3b& image) {
    weights_ = mobilenet_weights().data();
    next_filter_ = 0;
    normalise(image, wide_);
    filter(wide_, flow_, 1, mobilenet::kStemChannels, 3, 2, true);
    std::vector<MobilenetOutput> outputs;
    int stride = 2;
    for (const Block& block : mobilenet::kBlocks) {
      run_block(block);
      stride *= block.stride;
      if (block.is_output) outputs.push_back({stride, standardised(flow_)});
    }
    return outputs;
  }

 private:
  const float* next_weights(int count) { return std::exchange(weights_, weights_ + count); }

  static void normalise(const cv::Mat3b& image, Tensor& out) {
    // The mean and spread of ImageNet's red, green and blue, which the network was trained on.
    constexpr std::array kMeans = {123.7F, 116.3F, 103.5F};
    constexpr std::array kSpreads = {58.4F, 57.1F, 57.4F};
    // Deep shadow is brightened, since the network has seen few pictures that are so dark.
    constexpr float kGamma = 0.6F;
    std::array<cv::Vec3f, 256> levels;
    for (int value = 0; value < 256; ++value) {
      const float level = 255 * std::pow(static_cast<float>(value) / 255, kGamma);
      for (int channel = 0; channel < 3; ++channel)
        levels[value][channel] = (level - kMeans[channel]) / kSpreads[channel];
    }
    float* to = out.reshape(image.size(), 3);
    for (int y = 0; y < image.rows; ++y) {
      for (const cv::Vec3b& pixel : std::span(image[y], image.cols)) {
        for (int channel = 0; channel < 3; ++channel) *to++ = levels[pixel[2 - channel]][channel];
      }
    }
  }

  void apply_hard_swish(float* values, std::size_t count) {
    check(xnn_setup_hardswish_nc_f32(hard_swish_.get(), count, values, values, nullptr));
    check(xnn_run_operator(hard_swish_.get(), nullptr));
  }

  /// A convolution within each group of channels, and then a rectifier or a hard swish.
  void filter(const Tensor& in, Tensor& out, int groups, int channels, int kernel, int stride, bool hard_swish) {
    const float* taps = next_weights(channels * kernel * kernel * in.channels / groups);
    const float* bias = next_weights(channels);
    if (next_filter_ == filters_.size()) {
      const int pad = kernel / 2;
      Operator made;
      check(xnn_create_convolution2d_nhwc_f32(pad, pad, pad, pad, kernel, kernel, stride, stride, 1, 1, groups,
                                              in.channels / groups, channels / groups, in.channels, channels, taps,
                                              bias, hard_swish ? -INFINITY : 0, INFINITY, 0, std::out_ptr(made)));
      filters_.push_back(std::move(made));
    }
    xnn_operator_t convolution = filters_[next_filter_++].get();
    float* result = out.reshape({(in.size.width - 1) / stride + 1, (in.size.height - 1) / stride + 1}, channels);
    check(xnn_setup_convolution2d_nhwc_f32(convolution, 1, in.size.height, in.size.width, in.values.data(), result,
                                           nullptr));
    check(xnn_run_operator(convolution, nullptr));
    if (hard_swish) apply_hard_swish(result, out.count());
  }

  /// The next layer that mixes channels. `out` takes its shape.
  Product next_product(const Tensor& in, Tensor& out, int channels) {
    const std::size_t depth = in.channels;
    const float* matrix = next_weights(in.channels * channels);
    return {.left = in.values.data(),
            .left_row_step = depth,
            .left_column_step = 1,
            .right = matrix,
            .out = out.reshape(in.size, channels),
            .rows = in.pixels(),
            .depth = depth,
            .columns = static_cast<std::size_t>(channels),
            .bias = next_weights(channels)};
  }

  void mix(Product product, bool hard_swish = false) {
    // So many pixels stay in the cache until their last channel is done.
    constexpr std::size_t kPixelsAtOnce = 96;
    for (std::size_t left = product.rows; left > 0; left -= product.rows) {
      product.rows = std::min(left, kPixelsAtOnce);
      multiply(product);
      if (hard_swish) apply_hard_swish(product.out, product.rows * product.columns);
      product.left += product.rows * product.depth;
      product.out += product.rows * product.columns;
    }
  }

  /// A weight for each channel: a hard sigmoid of what two layers make of the whole image's means.
  Tensor excitation(const Tensor& in, int squeezed) {
    Tensor gates;
    Tensor hidden;
    const float share = 1 / static_cast<float>(in.pixels());
    float* __restrict means = gates.reshape({1, 1}, in.channels);
    for (const float* pixel = in.values.data(); pixel < in.values.data() + in.count(); pixel += in.channels) {
      for (int channel = 0; channel < in.channels; ++channel) means[channel] += share * pixel[channel];
    }
    Product squeeze = next_product(gates, hidden, squeezed);
    squeeze.rectify = true;
    multiply(squeeze);
    multiply(next_product(hidden, gates, in.channels));
    for (float& gate : gates.values) gate = std::clamp((gate + 3) / 6, 0.0F, 1.0F);
    return gates;
  }

  void run_block(const Block& block) {
    const bool widens = block.wide != flow_.channels;
    const bool residual = block.stride == 1 && block.out == flow_.channels;
    if (widens) {
      Product widen = next_product(flow_, wide_, block.wide);
      widen.rectify = !block.hard_swish;
      mix(widen, block.hard_swish);
    }
    filter(widens ? wide_ : flow_, filtered_, block.wide, block.wide, block.kernel, block.stride, block.hard_swish);
    const Tensor gates = block.squeezed > 0 ? excitation(filtered_, block.squeezed) : Tensor();
    Product narrow = next_product(filtered_, flow_, block.out);
    narrow.accumulate = residual;
    if (block.squeezed > 0) {
      // The matrix is smaller than the image, so it takes the channels' weights.
      gated_.resize(narrow.depth * narrow.columns);
      for (std::size_t row = 0; row < narrow.depth; ++row) {
        for (std::size_t at = row * narrow.columns; at < (row + 1) * narrow.columns; ++at)
          gated_[at] = gates.values[row] * narrow.right[at];
      }
      narrow.right = gated_.data();
    }
    mix(narrow);
  }

  cv::Mat standardised(const Tensor& in) {
    // Far outside its usual range, a feature says nothing more, and would swamp the others.
    constexpr float kLargest = 5;
    const float* means = next_weights(in.channels);
    const float* gains = next_weights(in.channels);
    cv::Mat cells(in.size, CV_32FC(in.channels));
    float* __restrict out = cells.ptr<float>();
    for (std::size_t at = 0; at < in.count(); at += in.channels) {
      for (int channel = 0; channel < in.channels; ++channel)
        out[at + channel] =
            std::clamp((in.values[at + channel] - means[channel]) * gains[channel], -kLargest, kLargest);
    }
    return cells;
  }

  cv::Size size_;
  const float* weights_ = nullptr;
  Operator hard_swish_;
  std::vector<Operator> filters_;  ///< In the order of the layers. The first run makes them.
  std::size_t next_filter_ = 0;
  Tensor flow_, wide_, filtered_;
  std::vector<float> gated_;
};

/// Setting a runtime up takes as long as running it, so the last few are kept.
class IdleRuntimes {
 public:
  std::unique_ptr<Runtime> take(cv::Size size) {
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find(idle_, size, &Runtime::size);
    if (found != idle_.end()) {
      std::unique_ptr<Runtime> runtime = std::move(*found);
      idle_.erase(found);
      return runtime;
    }
    lock.unlock();
    return std::make_unique<Runtime>(size);
  }

  void give_back(std::unique_ptr<Runtime> runtime) {
    constexpr std::size_t kMostKept = 8;
    const std::lock_guard lock(mutex_);
    idle_.push_front(std::move(runtime));
    if (idle_.size() > kMostKept) idle_.pop_back();
  }

 private:
  std::mutex mutex_;
  std::deque<std::unique_ptr<Runtime>> idle_;
};

}  // namespace

std::span<const float> mobilenet_weights() {
  return {reinterpret_cast<const float*>(kPackedWeights), sizeof kPackedWeights / sizeof(float)};
}

std::vector<MobilenetOutput> run_mobilenet(const cv::Mat3b& image) {
  static IdleRuntimes idle;
  std::unique_ptr<Runtime> runtime = idle.take(image.size());
  std::vector<MobilenetOutput> outputs = runtime->run(image);
  idle.give_back(std::move(runtime));
  return outputs;
}

}  // namespace terracut

#else

namespace terracut {

std::span<const float> mobilenet_weights() { return {}; }

std::vector<MobilenetOutput> run_mobilenet(const cv::Mat3b& /*image*/) {
  throw MissingLibrary("this build has no pretrained weights");
}

}  // namespace terracut

#endif
