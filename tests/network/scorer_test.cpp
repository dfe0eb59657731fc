#include <gmock/gmock.h>

#include <numeric>

#include "support/random_scene.hpp"
#include "support/vector_targets.hpp"
#include "terracut/base/error.hpp"
#include "terracut/network/kernel.hpp"

namespace terracut {
namespace {

using testing::FloatNear;
using testing::Pointwise;

std::vector<float> plain_scores(const Network& network, const Features& nodes) {
  std::vector<int> widths = network.shape.hidden;
  widths.push_back(network.shape.classes);
  std::vector<float> scores;
  for (std::size_t node = 0; node < nodes.rows(); ++node) {
    std::vector<float> input(nodes.row(node), nodes.row(node + 1));
    const float* weight = network.weights.data();
    for (std::size_t layer = 0; layer < widths.size(); ++layer) {
      if (widths.size() > 1) input.push_back(1);
      std::vector<float> output(widths[layer]);
      for (const float value : input) {
        for (float& sum : output) sum += value * *weight++;
      }
      for (float& sum : output) sum = layer + 1 < widths.size() ? std::max(sum, 0.0F) : sum;
      input = output;
    }
    scores.insert(scores.end(), input.begin(), input.end());
  }
  return scores;
}

TEST(Scorer, EqualsPlainLoopsOnEveryVectorTarget) {
  for_each_vector_target([] {
    Random random(1);
    for (const std::vector<int>& hidden : {std::vector<int>{}, {5}, {32, 19}, {48, 16, 8}}) {
      const Network network = random_network({3, 11, hidden}, random);
      const Features nodes = random_features(301, 11, -1, random);
      std::vector<float> scores;
      network.score_nodes(nodes, scores);
      EXPECT_THAT(scores, Pointwise(FloatNear(1e-4F), plain_scores(network, nodes)));
    }
  });
}

TEST(Scorer, TreatsIndicatorsAsTheirDenseForm) {
  Random random(2);
  for (const int classes : {2, 5}) {
    const Network network = random_network({classes, 9}, random);
    Features nodes = Features::indicators(50, 9, 2);
    for (std::uint16_t& position : nodes.positions) position = random.below(9);
    std::vector<float> scores;
    network.score_nodes(nodes, scores);
    EXPECT_THAT(scores, Pointwise(FloatNear(1e-5F), plain_scores(network, nodes.to_dense())));

    std::vector<float> sparse(network.weights.size());
    std::vector<float> dense = sparse;
    network.add_node_gradient(nodes, scores, sparse);
    network.add_node_gradient(nodes.to_dense(), scores, dense);
    EXPECT_THAT(sparse, Pointwise(FloatNear(1e-4F), dense));
  }
}

TEST(Scorer, RefusesFeaturesOfAnotherShape) {
  Random random(3);
  const Network network = random_network({2, 4}, random);
  std::vector<float> scores;
  EXPECT_THROW(network.score_nodes(Features::dense(3, 5), scores), ArgumentError);
  EXPECT_THROW(network.score_nodes({.dimension = 4, .slots = 1, .positions = {4}}, scores), ArgumentError);
}

TEST(KernelMap, ReproducesTheKernelBetweenLandmarks) {
  Random random(4);
  const Features samples = random_features(20, 3, -1, random);
  for (const Kernel kernel : {Kernel::kLinear, Kernel::kQuadratic, Kernel::kRbf}) {
    const Features mapped = KernelMap::fit(kernel, samples, 20, 0).apply(samples);
    for (int a = 0; a < 20; ++a) {
      for (int b = 0; b < 20; ++b) {
        const auto dot = [](const Features& f, int i, int j) {
          return std::inner_product(f.row(i), f.row(i + 1), f.row(j), 0.0);
        };
        const double product = dot(samples, a, b) / 3;
        const double gap = (dot(samples, a, a) + dot(samples, b, b)) / 3 - 2 * product;
        const double expected[] = {product, (1 + product) * (1 + product), std::exp(-gap)};
        ASSERT_NEAR(dot(mapped, a, b), expected[static_cast<int>(kernel)], 1e-3);
      }
    }
  }
}

TEST(Standardiser, CentresScalesAndSilencesConstants) {
  Features features{.dimension = 2, .values = {1, 7, 5, 7}};
  Standardiser::fit(features).apply(features);
  EXPECT_THAT(features.values, testing::ElementsAre(-1, 0, 1, 0));
}

}  // namespace
}  // namespace terracut
