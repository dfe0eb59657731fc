#include "terracut/learn/learner.hpp"

#include <gmock/gmock.h>
#include <tbb/task_arena.h>

#include "learn/noisy_example.hpp"
#include "terracut/base/error.hpp"
#include "terracut/learn/confusion.hpp"
#include "terracut/learn/histogram.hpp"
#include "terracut/learn/quadratic_program.hpp"
#include "terracut/network/kernel.hpp"

namespace terracut {
namespace {

double accuracy(const Network& network, const Example& example) {
  Potentials potentials;
  network.evaluate(example.scene, potentials);
  Confusion confusion;
  confusion.add(example.truth, Inference().best_labels(*example.scene.graph, potentials), kNoLabel);
  return confusion.accuracy();
}

Network trained(const NetworkShape& shape, const std::vector<Example>& examples, const StepOptions& options,
                int steps) {
  Learner learner(Network::untrained(shape, 0));
  train_batch(learner, examples, options, {.steps = steps});
  return learner.network();
}

TEST(Slack, EqualsEnumerationWithUnlabelledNodesLeftOut) {
  Random random(1);
  for (int trial = 0; trial < 30; ++trial) {
    Example example = noisy_example(4, 3, 2, random);
    example.truth[random.below(12)] = kNoLabel;
    const Network network = random_network(noisy_shape(2), random);
    Potentials potentials;
    network.evaluate(example.scene, potentials);
    const Graph& graph = *example.scene.graph;
    const double best = best_by_enumeration(12, 2, [&](Labels labels) {
      int wrong = 0;
      for (int node = 0; node < 12; ++node) {
        if (example.truth[node] == kNoLabel) labels[node] = kNoLabel;
        wrong += labels[node] != example.truth[node];
      }
      return total_score(graph, potentials, labels) + wrong;
    });
    std::vector<float> gradient(network.weights.size());
    EXPECT_NEAR(slack_of(network, example, {}, gradient), best - total_score(graph, potentials, example.truth), 1e-4);
  }
}

TEST(Slack, SubgradientAgreesWithFiniteDifferences) {
  constexpr float kNudge = 5e-4F;
  Random random(2);
  for (const NetworkShape& shape : {noisy_shape(2), noisy_shape(3), NetworkShape{2, 3, {6, 4}, 2}}) {
    Example example = noisy_example(6, 3, shape.classes, random);
    example.truth[7] = kNoLabel;
    ClassCosts costs(shape.classes, 1);
    costs[0] = 1.5F;
    const Network network = random_network(shape, random);
    std::vector<float> gradient(network.weights.size());
    std::vector<float> unused = gradient;
    ASSERT_GT(slack_of(network, example, costs, gradient), 1);
    for (std::size_t at = 0; at < gradient.size(); ++at) {
      const auto nudged = [&](float by) {
        Network other = network;
        other.weights[at] += by;
        return slack_of(other, example, costs, unused);
      };
      EXPECT_NEAR(gradient[at], (nudged(kNudge) - nudged(-kNudge)) / (2 * kNudge), 0.02) << "weight " << at;
    }
  }
}

TEST(Learner, EdgesBeatIndependentNodesOnNoisyScenes) {
  Random random(3);
  const std::vector<Example> examples = {noisy_example(30, 20, 3, random), noisy_example(30, 20, 3, random)};
  const Example unseen = noisy_example(30, 20, 3, random);
  Learner independent(Network::untrained(noisy_shape(3), 0));
  train_nodes(independent, examples[0].scene.nodes, examples[0].truth, {}, {.steps = 200, .examples_per_step = 256});
  EXPECT_THAT(accuracy(independent.network(), unseen), testing::AllOf(testing::Gt(0.68), testing::Lt(0.82)));
  EXPECT_GT(accuracy(trained(noisy_shape(3), examples, {}, 200), unseen), 0.95);
}

TEST(Learner, GivesTheSameWeightsOnAnyNumberOfThreads) {
  Random random(4);
  std::vector<Example> examples(5);
  for (Example& example : examples) example = noisy_example(20, 10, 3, random);
  const auto on_threads = [&](int threads) {
    return tbb::task_arena(threads).execute([&] { return trained({3, 4, {16}, 2}, examples, {}, 20).weights; });
  };
  EXPECT_EQ(on_threads(1), on_threads(2));
}

TEST(Learner, ProximalStepIsHalfThePenaltyTimesTheSubgradientAndForgetsNothing) {
  Random random(5);
  const Example example = noisy_example(6, 4, 2, random);
  const Network start = random_network(noisy_shape(2), random);
  std::vector<float> gradient(start.weights.size());
  slack_of(start, example, {}, gradient);
  Learner learner(start);
  learner.step(std::array{&example}, {.slack_penalty = 0.01, .node_rate = 1e6, .edge_rate = 1e6, .proximal = true});
  for (std::size_t at = 0; at < gradient.size(); ++at) {
    EXPECT_NEAR(learner.network().weights[at], start.weights[at] - 0.005 * gradient[at] / 24, 1e-6);
  }
}

TEST(Learner, RefusesLabelsBeyondItsClasses) {
  Random random(6);
  Example example = noisy_example(4, 4, 2, random);
  example.truth[0] = 2;
  EXPECT_THROW(trained(noisy_shape(2), {example}, {}, 1), ArgumentError);
}

#ifdef TERRACUT_HAS_OSQP
TEST(QuadraticProgram, ReachesTheSameObjectiveAsSubgradientSteps) {
  Random random(7);
  for (const int classes : {2, 3}) {
    std::vector<Example> examples = {noisy_example(9, 6, classes, random), noisy_example(6, 5, classes, random)};
    examples[0].truth[11] = kNoLabel;
    StepOptions options{.slack_penalty = 50, .costs = ClassCosts(classes, 1)};
    options.costs[1] = 2;
    const double exact = objective(solve_quadratic_program(noisy_shape(classes), examples, options), examples, options);
    EXPECT_NEAR(objective(trained(noisy_shape(classes), examples, options, 2000), examples, options), exact,
                0.005 * exact);
  }
}

TEST(QuadraticProgram, LinearKernelReproducesThePrimal) {
  Random random(8);
  const std::vector<Example> plain = {noisy_example(8, 6, 2, random)};
  std::vector<Example> mapped = plain;
  Features& nodes = mapped[0].scene.nodes;
  for (float& value : nodes.values) value *= std::sqrt(3.0F);  // The kernel divides by the dimension.
  nodes = KernelMap::fit(Kernel::kLinear, nodes, nodes.rows(), 0).apply(nodes);
  const StepOptions options{.slack_penalty = 50};
  std::vector<float> primal;
  std::vector<float> dual;
  solve_quadratic_program(noisy_shape(2), plain, options).score_nodes(plain[0].scene.nodes, primal);
  solve_quadratic_program({2, nodes.dimension, {}, 2}, mapped, options).score_nodes(nodes, dual);
  EXPECT_THAT(dual, testing::Pointwise(testing::FloatNear(0.02F), primal));
}
#else
TEST(QuadraticProgram, IsBuiltInCi) {
  if (std::getenv("CI") != nullptr) FAIL() << "CI must have OSQP";
  GTEST_SKIP() << "this build has no OSQP";
}
#endif

TEST(QuadraticProgram, RefusesLargeProblemsAndNamesTheWayOut) {
  Random random(9);
  const std::vector<Example> examples = {noisy_example(100, 100, 2, random)};
  EXPECT_THAT([&] { solve_quadratic_program(noisy_shape(2), examples, {}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("--solver subgradient")));
}

TEST(Histogram, TakesTheMajorityAndDrawsTiesByFrequency) {
  const Features seen{.dimension = 1000, .slots = 1, .positions = {0, 0, 0, 1}};
  Histogram histogram = Histogram::empty(1000, 2);
  EXPECT_EQ(histogram.predict(seen, Random(0)), Labels(4, kNoLabel));
  histogram.add(seen, {1, 1, 0, 1});
  EXPECT_EQ(histogram.predict(seen, Random(0)), Labels(4, 1));

  Features unseen = Features::indicators(998, 1000, 1);
  std::iota(unseen.positions.begin(), unseen.positions.end(), 2);
  EXPECT_NEAR(std::ranges::count(histogram.predict(unseen, Random(0)), 1) / 998.0, 0.75, 0.05);
}

TEST(Confusion, ScoresAWorkedExample) {
  Confusion confusion;
  confusion.add(Labels{0, 1, 1, 2, 2}, Labels{9, 1, 2, 2, 3}, 0);
  EXPECT_EQ(confusion.accuracy(), 0.5);
  EXPECT_DOUBLE_EQ(confusion.mean_iou(), (1.0 / 2 + 1.0 / 3) / 2);
  EXPECT_EQ(confusion.all_codes(), (std::vector{1, 2, 3}));
}

}  // namespace
}  // namespace terracut
