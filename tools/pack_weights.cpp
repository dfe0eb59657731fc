// pack_weights SAFETENSORS OUT keeps the layers of MobileNetV3 that terracut uses, as floats in the order that
// src/camera/features/mobilenet.cpp reads them. Batch normalisation is folded into the convolutions.

#include <cmath>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "../src/camera/features/mobilenet_layers.hpp"

namespace {

using Floats = std::vector<float>;

class Packer {
 public:
  explicit Packer(const char* path) : file_(path, std::ios::binary) {
    file_.exceptions(std::ios::failbit);
    file_.read(reinterpret_cast<char*>(&header_bytes_), sizeof header_bytes_);
    std::string header(header_bytes_, '\0');
    file_.read(header.data(), std::ssize(header));
    header_ = nlohmann::json::parse(header);
  }

  Floats tensor(const std::string& name) {
    const std::array<std::uint64_t, 2> bytes = header_.at(name).at("data_offsets");
    Floats values((bytes[1] - bytes[0]) / sizeof(float));
    file_.seekg(static_cast<std::streamoff>(sizeof header_bytes_ + header_bytes_ + bytes[0]));
    file_.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(bytes[1] - bytes[0]));
    return values;
  }

  /// Weights go from (out, in, rows, columns) to (out, rows, columns, in), or if they have one tap, to (in, out).
  void add_convolution(const std::string& name, const std::string& norm) {
    constexpr float kEpsilon = 1e-5F;
    const Floats weights = tensor(name + ".weight");
    const std::array<std::size_t, 4> shape = header_.at(name + ".weight").at("shape");
    const std::size_t taps = shape[2] * shape[3];
    Floats bias = tensor((norm.empty() ? name : norm) + ".bias");
    Floats gain(shape[0], 1);
    if (!norm.empty()) {
      const Floats mean = tensor(norm + ".running_mean");
      const Floats variance = tensor(norm + ".running_var");
      gain = tensor(norm + ".weight");
      for (std::size_t out = 0; out < shape[0]; ++out) {
        gain[out] /= std::sqrt(variance[out] + kEpsilon);
        bias[out] -= mean[out] * gain[out];
      }
    }
    Floats ordered(weights.size());
    for (std::size_t at = 0; at < weights.size(); ++at) {
      const std::size_t tap = at % taps;
      const std::size_t in = at / taps % shape[1];
      const std::size_t out = at / taps / shape[1];
      ordered[taps == 1 ? in * shape[0] + out : (out * taps + tap) * shape[1] + in] = weights[at] * gain[out];
    }
    add(ordered);
    add(bias);
  }

  void add(const Floats& values) { packed.insert(packed.end(), values.begin(), values.end()); }

  Floats packed;

 private:
  std::ifstream file_;
  std::uint64_t header_bytes_ = 0;
  nlohmann::json header_;
};

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw std::invalid_argument("usage: pack_weights SAFETENSORS OUT");
  Packer packer(arguments[1]);
  packer.add_convolution("conv_stem", "bn1");
  // A stage's output is a sum of normalised terms, so their own weights and biases give its mean and variance.
  Floats mean;
  Floats variance;
  for (const terracut::mobilenet::Block& block : terracut::mobilenet::kBlocks) {
    const std::string at = std::string("blocks.") + block.name + ".";
    if (block.wide == terracut::mobilenet::kStemChannels) {
      packer.add_convolution(at + "conv_dw", at + "bn1");
      packer.add_convolution(at + "conv_pw", at + "bn2");
      continue;
    }
    packer.add_convolution(at + "conv_pw", at + "bn1");
    packer.add_convolution(at + "conv_dw", at + "bn2");
    if (block.squeezed > 0) {
      packer.add_convolution(at + "se.conv_reduce", "");
      packer.add_convolution(at + "se.conv_expand", "");
    }
    packer.add_convolution(at + "conv_pwl", at + "bn3");

    if (std::ssize(mean) != block.out) mean = variance = Floats(block.out);
    const Floats bias = packer.tensor(at + "bn3.bias");
    const Floats gain = packer.tensor(at + "bn3.weight");
    for (int channel = 0; channel < block.out; ++channel) {
      mean[channel] += bias[channel];
      variance[channel] += gain[channel] * gain[channel];
    }
    if (!block.is_output) continue;
    packer.add(mean);
    for (const float each : variance) packer.packed.push_back(1 / std::sqrt(each + 1e-3F));
  }
  std::ofstream out(arguments[2], std::ios::binary);
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out.write(reinterpret_cast<const char*>(packer.packed.data()),
            static_cast<std::streamsize>(packer.packed.size() * sizeof(float)));
  out.close();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "pack_weights: " << error.what() << '\n';
  return 1;
}
