#include "terracut/network/network.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "terracut/base/error.hpp"
#include "terracut/base/random.hpp"
#include "terracut/network/multiply.hpp"

namespace terracut {
namespace {

/// Rows that go through all layers together, so that their activations stay in cache.
constexpr std::size_t kBlockRows = 128;
constexpr std::size_t kRowsPerTask = 16 * kBlockRows;
constexpr int kMaxWidth = 1 << 16;

struct Layer {
  std::size_t offset;
  std::size_t inputs;
  std::size_t outputs;
  bool biased;

  std::size_t bias_offset() const { return offset + inputs * outputs; }
  std::size_t end() const { return bias_offset() + (biased ? outputs : 0); }
};
using Layers = std::vector<Layer>;
using Activations = std::vector<std::vector<float>>;

Layers node_layers(const NetworkShape& shape) {
  Layers layers;
  std::size_t inputs = shape.node_features;
  for (std::size_t index = 0; index <= shape.hidden.size(); ++index) {
    const std::size_t outputs = index < shape.hidden.size() ? shape.hidden[index] : shape.classes;
    layers.push_back({layers.empty() ? 0 : layers.back().end(), inputs, outputs, !shape.hidden.empty()});
    inputs = outputs;
  }
  return layers;
}

Layers edge_layers(const NetworkShape& shape) {
  return {{shape.node_weights(), static_cast<std::size_t>(shape.edge_features), static_cast<std::size_t>(shape.classes),
           false}};
}

void check_input(const Network& network, const Layers& layers, const Features& features) {
  require(network.weights.size() == network.shape.node_weights() + network.shape.edge_weights(),
          "the network's weights do not fit its shape");
  require(static_cast<std::size_t>(features.dimension) == layers[0].inputs, "{} features where the network takes {}",
          features.dimension, layers[0].inputs);
  require(features.slots == 0 || layers.size() == 1, "hidden layers need dense features");
  std::uint16_t highest = 0;
  for (const std::uint16_t position : features.positions) highest = std::max(highest, position);
  require(features.positions.empty() || highest < features.dimension, "feature {} of {}", highest, features.dimension);
}

/// `kWidth` is the number of classes where that is worth knowing when compiling, and otherwise 0.
template <std::size_t kWidth>
void sum_indicated_rows(const float* table, std::size_t classes, const Features& features, std::size_t first,
                        std::size_t rows, float* __restrict out) {
  const std::size_t width = kWidth > 0 ? kWidth : classes;
  const int slots = features.slots;
  const std::uint16_t* position = features.positions.data() + first * slots;
  for (std::size_t row = 0; row < rows; ++row, out += width, position += slots) {
    for (std::size_t k = 0; k < width; ++k) out[k] = table[position[0] * width + k];
    for (int slot = 1; slot < slots; ++slot) {
      for (std::size_t k = 0; k < width; ++k) out[k] += table[position[slot] * width + k];
    }
  }
}

/// Runs some rows through the layers. With no `out`, it stops before the last one.
void forward(const Layers& layers, const float* weights, const float* input, std::size_t rows, Activations& hidden,
             float* out) {
  hidden.resize(layers.size() - 1);
  for (std::size_t index = 0; index < layers.size(); ++index) {
    const Layer& layer = layers[index];
    const bool last = index == hidden.size();
    if (last && out == nullptr) return;
    if (!last) hidden[index].resize(rows * layer.outputs);
    float* result = last ? out : hidden[index].data();
    multiply({input, layer.inputs, 1, weights + layer.offset, result, rows, layer.inputs, layer.outputs,
              layer.biased ? weights + layer.bias_offset() : nullptr, false, !last});
    input = result;
  }
}

void apply(const Network& network, const Layers& layers, const Features& features, std::vector<float>& out) {
  const std::size_t classes = network.shape.classes;
  out.resize(features.rows() * classes);
  if (out.empty()) return;
  check_input(network, layers, features);
  const float* weights = network.weights.data();
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, features.rows(), kRowsPerTask), [&](const auto& range) {
    if (features.slots > 0) {
      const auto sum = classes == 2 ? sum_indicated_rows<2> : sum_indicated_rows<0>;
      sum(weights + layers[0].offset, classes, features, range.begin(), range.size(), &out[range.begin() * classes]);
      return;
    }
    Activations hidden;
    for (std::size_t first = range.begin(); first < range.end(); first += kBlockRows) {
      forward(layers, weights, features.row(first), std::min(kBlockRows, range.end() - first), hidden,
              &out[first * classes]);
    }
  });
}

/// Each layer's weights with one row for each output, which is how errors travel backwards.
Activations transposed_weights(const Layers& layers, const float* weights) {
  Activations turned(layers.size());
  for (std::size_t index = 1; index < layers.size(); ++index) {
    const Layer& layer = layers[index];
    turned[index].resize(layer.inputs * layer.outputs);
    for (std::size_t input = 0; input < layer.inputs; ++input) {
      for (std::size_t output = 0; output < layer.outputs; ++output) {
        turned[index][output * layer.inputs + input] = weights[layer.offset + input * layer.outputs + output];
      }
    }
  }
  return turned;
}

void backward(const Layers& layers, const Activations& turned, const float* input, const Activations& hidden,
              std::vector<float> error, float* gradient) {
  const std::size_t rows = error.size() / layers.back().outputs;
  for (std::size_t index = layers.size(); index-- > 0;) {
    const Layer& layer = layers[index];
    const float* below = index == 0 ? input : hidden[index - 1].data();
    multiply({below, 1, layer.inputs, error.data(), gradient + layer.offset, layer.inputs, rows, layer.outputs, nullptr,
              true});
    if (layer.biased) {
      const float one = 1;
      multiply({&one, 0, 0, error.data(), gradient + layer.bias_offset(), 1, rows, layer.outputs, nullptr, true});
    }
    if (index == 0) return;
    std::vector<float> earlier(rows * layer.inputs);
    multiply({error.data(), layer.outputs, 1, turned[index].data(), earlier.data(), rows, layer.outputs, layer.inputs});
    for (std::size_t at = 0; at < earlier.size(); ++at) earlier[at] = below[at] > 0 ? earlier[at] : 0;
    error = std::move(earlier);
  }
}

void add_gradient(const Network& network, const Layers& layers, const Features& features,
                  std::span<const float> coefficients, std::span<float> gradient) {
  const std::size_t classes = network.shape.classes;
  const std::size_t rows = features.rows();
  require(coefficients.size() == rows * classes && gradient.size() == network.weights.size(),
          "the coefficients or the gradient have the wrong size");
  if (rows == 0) return;
  check_input(network, layers, features);
  if (features.slots > 0) {
    for (std::size_t row = 0, at = 0; row < rows; ++row) {
      for (int slot = 0; slot < features.slots; ++slot) {
        float* target = &gradient[layers[0].offset + features.positions[at++] * classes];
        for (std::size_t k = 0; k < classes; ++k) target[k] += coefficients[row * classes + k];
      }
    }
    return;
  }
  const Activations turned = transposed_weights(layers, network.weights.data());
  Activations hidden;
  for (std::size_t first = 0; first < rows; first += kBlockRows) {
    const std::size_t count = std::min(kBlockRows, rows - first);
    forward(layers, network.weights.data(), features.row(first), count, hidden, nullptr);
    const auto error = coefficients.subspan(first * classes, count * classes);
    backward(layers, turned, features.row(first), hidden, {error.begin(), error.end()}, gradient.data());
  }
}

}  // namespace

std::size_t NetworkShape::node_weights() const { return node_layers(*this).back().end(); }

void NetworkShape::validate() const {
  require(classes >= 2 && classes <= kMaxClasses, "a network has 2 to {} classes, not {}", kMaxClasses, classes);
  const auto fits = [](int width) { return width > 0 && width <= kMaxWidth; };
  require(fits(node_features) && (edge_features == 0 || fits(edge_features)) && std::ranges::all_of(hidden, fits),
          "features and hidden layers must be 1 to {} wide", kMaxWidth);
}

Network Network::untrained(const NetworkShape& shape, std::uint64_t seed) {
  shape.validate();
  Network network{shape, std::vector<float>(shape.node_weights() + shape.edge_weights())};
  Random random(seed);
  const Layers layers = node_layers(shape);
  for (const Layer& layer : std::span(layers).first(shape.hidden.size())) {
    const float spread = std::sqrt(1.0F / static_cast<float>(layer.inputs));
    for (std::size_t at = layer.offset; at < layer.bias_offset(); ++at) network.weights[at] = spread * random.normal();
  }
  return network;
}

void Network::validate() const {
  shape.validate();
  require(weights.size() == shape.node_weights() + shape.edge_weights(), "the network's weights do not fit its shape");
  require(std::ranges::all_of(weights, [](float weight) { return std::isfinite(weight); }), "a weight is not finite");
  require(std::ranges::all_of(edge_weights(), [](float weight) { return weight >= 0; }), "an edge weight is negative");
}

void Network::score_nodes(const Features& nodes, std::vector<float>& scores) const {
  apply(*this, node_layers(shape), nodes, scores);
}

void Network::reward_edges(const Features& edges, std::vector<float>& rewards) const {
  apply(*this, edge_layers(shape), edges, rewards);
}

void Network::evaluate(const Scene& scene, Potentials& potentials) const {
  require(scene.graph && scene.nodes.rows() == scene.graph->nodes(), "node features do not match the graph");
  potentials.classes = shape.classes;
  score_nodes(scene.nodes, potentials.scores);
  if (shape.edge_features == 0) {
    potentials.rewards.assign(scene.graph->edges().size() * shape.classes, 0);
    return;
  }
  require(scene.edges.rows() == scene.graph->edges().size(), "edge features do not match the graph");
  reward_edges(scene.edges, potentials.rewards);
}

void Network::add_node_gradient(const Features& nodes, std::span<const float> coefficients,
                                std::span<float> gradient) const {
  add_gradient(*this, node_layers(shape), nodes, coefficients, gradient);
}

void Network::add_edge_gradient(const Features& edges, std::span<const float> coefficients,
                                std::span<float> gradient) const {
  add_gradient(*this, edge_layers(shape), edges, coefficients, gradient);
}

}  // namespace terracut
