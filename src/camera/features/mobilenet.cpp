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

// As tools/pack_weights.cpp wrote them. XNNPACK may read a few bytes past a tensor's end.
asm(".pushsection .rodata\n.balign 64\n.hidden terracut_mobilenet_weights\nterracut_mobilenet_weights:\n.incbin "
    "\"" TERRACUT_PACKED_WEIGHTS "\"\n.zero 64\n.popsection");
extern "C" const float terracut_mobilenet_weights[];

namespace terracut {
namespace {

using mobilenet::Block;

void check(xnn_status status) {
  if (status == xnn_status_out_of_memory) throw std::bad_alloc();
  if (status != xnn_status_success)
    throw Error("the pretrained network cannot run: XNNPACK gave the status {}", static_cast<int>(status));
}

struct Tensor {
  std::uint32_t id;
  cv::Size size;
  int channels;
};

/// The network for one size of image, with its own buffers. It serves one thread at a time.
class Runtime {
 public:
  explicit Runtime(cv::Size size) : size_(size), input_(size.height + 1, size.width) {
    constexpr std::uint32_t kExternalValues = 4;
    static const xnn_status initialised = xnn_initialize(nullptr);
    check(initialised);
    check(xnn_create_subgraph(kExternalValues, 0, &graph_));
    const std::unique_ptr<xnn_subgraph, decltype(&xnn_delete_subgraph)> graph(graph_, xnn_delete_subgraph);
    externals_.push_back({0, input_.data});
    Tensor flow = hard_swish(
        convolve(define(size, 3, 0, XNN_VALUE_FLAG_EXTERNAL_INPUT), mobilenet::kStemChannels, 3, 2, -INFINITY));
    int stride = 2;
    for (const Block& block : mobilenet::kBlocks) {
      flow = add_block(flow, block);
      stride *= block.stride;
      if (block.is_output) add_output(flow, stride);
    }
    xnn_runtime_t runtime = nullptr;
    check(xnn_create_runtime_v2(graph_, nullptr, 0, &runtime));
    runtime_.reset(runtime);
    check(xnn_setup_runtime(runtime, externals_.size(), externals_.data()));
  }

  cv::Size size() const { return size_; }

  std::vector<MobilenetOutput> run(const cv::Mat3b& image) {
    // The mean and spread of ImageNet's red, green and blue, which the network was trained on.
    const cv::Vec3f mean(123.7F, 116.3F, 103.5F);
    const cv::Vec3f gain(1 / 58.4F, 1 / 57.1F, 1 / 57.4F);
    // Deep shadow is brightened, since the network has seen few pictures that are so dark.
    constexpr float kGamma = 0.6F;
    std::array<float, 256> levels{};
    for (int value = 0; value < 256; ++value) levels[value] = 255 * std::pow(static_cast<float>(value) / 255, kGamma);
    for (int y = 0; y < image.rows; ++y) {
      const cv::Vec3b* from = image[y];
      cv::Vec3f* to = input_[y];
      for (int x = 0; x < image.cols; ++x) {
        for (int channel = 0; channel < 3; ++channel)
          to[x][channel] = (levels[from[x][2 - channel]] - mean[channel]) * gain[channel];
      }
    }
    check(xnn_invoke_runtime(runtime_.get()));
    std::vector<MobilenetOutput> results;
    results.reserve(outputs_.size());
    for (const MobilenetOutput& output : outputs_) results.push_back({output.stride, output.cells.clone()});
    return results;
  }

 private:
  Tensor define(cv::Size size, int channels, std::uint32_t external = XNN_INVALID_VALUE_ID, std::uint32_t flags = 0) {
    const std::array<std::size_t, 4> shape = {1, static_cast<std::size_t>(size.height),
                                              static_cast<std::size_t>(size.width), static_cast<std::size_t>(channels)};
    Tensor tensor{0, size, channels};
    check(xnn_define_tensor_value(graph_, xnn_datatype_fp32, shape.size(), shape.data(), nullptr, external, flags,
                                  &tensor.id));
    return tensor;
  }

  std::uint32_t constant(const float* values, std::initializer_list<int> sides) {
    const std::vector<std::size_t> shape(sides.begin(), sides.end());
    std::uint32_t id = 0;
    check(xnn_define_tensor_value(graph_, xnn_datatype_fp32, shape.size(), shape.data(), values, XNN_INVALID_VALUE_ID,
                                  0, &id));
    return id;
  }

  std::uint32_t next_weights(std::initializer_list<int> sides) {
    const std::uint32_t id = constant(weights_, sides);
    int count = 1;
    for (const int side : sides) count *= side;
    weights_ += count;
    return id;
  }

  static cv::Size strided(cv::Size size, int stride) {
    return {(size.width - 1) / stride + 1, (size.height - 1) / stride + 1};
  }

  /// Results are clamped to at least `least`, so 0 is a rectifier.
  Tensor convolve(const Tensor& in, int channels, int kernel, int stride, float least) {
    const std::uint32_t filter = next_weights({channels, kernel, kernel, in.channels});
    const std::uint32_t bias = next_weights({channels});
    const Tensor out = define(strided(in.size, stride), channels);
    const int pad = kernel / 2;
    check(xnn_define_convolution_2d(graph_, pad, pad, pad, pad, kernel, kernel, stride, stride, 1, 1, 1, in.channels,
                                    channels, least, INFINITY, in.id, filter, bias, out.id, 0));
    return out;
  }

  Tensor filter_channels(const Tensor& in, int kernel, int stride, float least) {
    const std::uint32_t filter = next_weights({1, kernel, kernel, in.channels});
    const std::uint32_t bias = next_weights({in.channels});
    const Tensor out = define(strided(in.size, stride), in.channels);
    const int pad = kernel / 2;
    check(xnn_define_depthwise_convolution_2d(graph_, pad, pad, pad, pad, kernel, kernel, stride, stride, 1, 1, 1,
                                              in.channels, least, INFINITY, in.id, filter, bias, out.id, 0));
    return out;
  }

  Tensor hard_swish(const Tensor& in) {
    const Tensor out = define(in.size, in.channels);
    check(xnn_define_hardswish(graph_, in.id, out.id, 0));
    return out;
  }

  Tensor combine(decltype(&xnn_define_add2) operation, const Tensor& in, std::uint32_t other, float least = -INFINITY,
                 float most = INFINITY) {
    const Tensor out = define(in.size, in.channels);
    check(operation(graph_, least, most, in.id, other, out.id, 0));
    return out;
  }

  /// Weighs each channel by a hard sigmoid of the whole image's means.
  Tensor excite(const Tensor& in, int squeezed) {
    // With room for XNNPACK to read past them.
    static constexpr std::array<float, 16> kSigmoid = {3, 1.0F / 6};
    const Tensor means = define({1, 1}, in.channels);
    check(xnn_define_global_average_pooling_2d(graph_, -INFINITY, INFINITY, in.id, means.id, 0));
    Tensor gate = convolve(convolve(means, squeezed, 1, 1, 0), in.channels, 1, 1, -INFINITY);
    gate = combine(xnn_define_add2, gate, constant(kSigmoid.data(), {1}));
    gate = combine(xnn_define_multiply2, gate, constant(&kSigmoid[1], {1}), 0, 1);
    return combine(xnn_define_multiply2, in, gate.id);
  }

  Tensor add_block(const Tensor& in, const Block& block) {
    const float least = block.hard_swish ? -INFINITY : 0;
    const auto activated = [&](const Tensor& tensor) { return block.hard_swish ? hard_swish(tensor) : tensor; };
    Tensor flow = block.wide == in.channels ? in : activated(convolve(in, block.wide, 1, 1, least));
    flow = activated(filter_channels(flow, block.kernel, block.stride, least));
    if (block.squeezed > 0) flow = excite(flow, block.squeezed);
    flow = convolve(flow, block.out, 1, 1, -INFINITY);
    return block.stride == 1 && block.out == in.channels ? combine(xnn_define_add2, flow, in.id) : flow;
  }

  void add_output(const Tensor& flow, int stride) {
    constexpr int kSpare = 16;
    std::vector<float>& scales = scales_.emplace_back(2 * flow.channels + kSpare);
    for (int channel = 0; channel < flow.channels; ++channel) {
      scales[channel] = -weights_[channel];
      scales[flow.channels + channel] = 1 / std::sqrt(weights_[flow.channels + channel] + 1e-3F);
    }
    weights_ += 2 * flow.channels;
    const Tensor centred = combine(xnn_define_add2, flow, constant(scales.data(), {flow.channels}));
    const auto external = static_cast<std::uint32_t>(externals_.size());
    const Tensor out = define(flow.size, flow.channels, external, XNN_VALUE_FLAG_EXTERNAL_OUTPUT);
    // Far outside its usual range, a feature says nothing more, and would swamp the others.
    constexpr float kLargest = 5;
    check(xnn_define_multiply2(graph_, -kLargest, kLargest, centred.id,
                               constant(&scales[flow.channels], {flow.channels}), out.id, 0));
    outputs_.push_back({stride, cv::Mat(flow.size, CV_32FC(flow.channels))});
    externals_.push_back({external, outputs_.back().cells.data});
  }

  cv::Size size_;
  cv::Mat3f input_;  ///< With a spare row, for XNNPACK to read past the end.
  const float* weights_ = terracut_mobilenet_weights;
  xnn_subgraph_t graph_ = nullptr;
  std::deque<std::vector<float>> scales_;
  std::vector<MobilenetOutput> outputs_;
  std::vector<xnn_external_value> externals_;
  std::unique_ptr<xnn_runtime, decltype(&xnn_delete_runtime)> runtime_{nullptr, xnn_delete_runtime};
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

bool has_mobilenet() { return true; }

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

bool has_mobilenet() { return false; }

std::vector<MobilenetOutput> run_mobilenet(const cv::Mat3b& /*image*/) {
  throw MissingLibrary("this build has no pretrained weights");
}

}  // namespace terracut

#endif
