#include "terracut/learn/learner.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "terracut/base/error.hpp"
#include "terracut/base/random.hpp"

namespace terracut {
namespace {

constexpr float kPowerFilter = 0.99F;

struct Evaluation {
  double objective = 0;
  std::size_t labelled = 0;
  std::vector<float> gradient;  ///< Of the mean slack.
};

Evaluation evaluate(const Network& network, std::span<const Example* const> examples, const StepOptions& options) {
  options.validate();
  std::vector<double> slacks(examples.size());
  std::vector<std::vector<float>> gradients(examples.size());
  tbb::parallel_for(std::size_t{0}, examples.size(), [&](std::size_t index) {
    gradients[index].resize(network.weights.size());
    slacks[index] = slack_of(network, *examples[index], options.costs, gradients[index]);
  });

  Evaluation result{.gradient = std::vector<float>(network.weights.size())};
  for (const Example* example : examples) {
    result.labelled += example->truth.size() - std::ranges::count(example->truth, kNoLabel);
  }
  const double share = 1.0 / static_cast<double>(std::max<std::size_t>(result.labelled, 1));
  for (const std::vector<float>& gradient : gradients) {
    for (std::size_t at = 0; at < gradient.size(); ++at)
      result.gradient[at] += gradient[at] * static_cast<float>(share);
  }
  const double norm = options.proximal ? 0
                                       : std::transform_reduce(network.weights.begin(), network.weights.end(),
                                                               network.weights.begin(), 0.0F);
  result.objective = norm + options.slack_penalty * share * std::accumulate(slacks.begin(), slacks.end(), 0.0);
  return result;
}

/// Takes every step of a schedule, with rates that rise briefly and then fall along half a cosine.
template <class Step>
std::vector<double> follow(const Schedule& schedule, StepOptions options, const Progress& progress, Step take_step) {
  require(schedule.steps > 0 && schedule.examples_per_step > 0, "a schedule needs steps and examples");
  const float node_rate = options.node_rate;
  const float edge_rate = options.edge_rate;
  std::vector<double> objectives;
  for (int step = 0; step < schedule.steps; ++step) {
    const float done = static_cast<float>(step) / static_cast<float>(schedule.steps);
    const float factor = std::min(0.1F + 30 * done, (1 + std::cos(std::numbers::pi_v<float> * done)) / 2);
    options.node_rate = node_rate * factor;
    options.edge_rate = edge_rate * factor;
    objectives.push_back(take_step(step, options));
    progress.advance("steps", step + 1, schedule.steps);
  }
  return objectives;
}

std::vector<const Example*> addresses(std::span<const Example> examples) {
  std::vector<const Example*> result;
  for (const Example& example : examples) result.push_back(&example);
  return result;
}

/// Noise is read from a table at a random place, since drawing it afresh would cost more than the step.
class NoiseTable {
 public:
  NoiseTable(float spread, std::uint64_t seed) : values_(spread > 0 ? 2 * kSpan : 0) {
    Random random(seed);
    for (float& value : values_) value = spread * random.normal();
  }

  void add_to(Features& features, Random& random) const {
    if (values_.empty() || features.slots > 0) return;
    for (std::size_t row = 0; row < features.rows(); ++row) {
      const float* noise = &values_[random.below(kSpan)];
      std::transform(features.row(row), features.row(row + 1), noise, features.row(row), std::plus<>());
    }
  }

 private:
  static constexpr std::size_t kSpan = 1 << 16;  // The widest row that a network takes.
  std::vector<float> values_;
};

}  // namespace

void StepOptions::validate() const {
  require(slack_penalty > 0 && std::isfinite(slack_penalty), "the slack penalty must be a positive number, not {}",
          slack_penalty);
  require(node_rate >= 0 && edge_rate >= 0 && std::isfinite(node_rate + edge_rate), "rates must not be negative");
  require(filter >= 0 && filter < 1, "the filter must lie in [0, 1), not at {}", filter);
  require(std::ranges::all_of(costs, [](float cost) { return cost > 0 && std::isfinite(cost); }),
          "class costs must be positive numbers");
}

Learner::Learner(const Network& start)
    : Learner(LearnerState{start, std::vector<float>(start.weights.size()), std::vector<float>(start.weights.size())}) {
}

Learner::Learner(LearnerState state) : state_(std::move(state)) {
  state_.network.validate();
  const std::size_t size = state_.network.weights.size();
  require(state_.filtered.size() == size && state_.power.size() == size,
          "the learner's state does not fit its network");
}

double Learner::step(std::span<const Example* const> examples, const StepOptions& options) {
  const Evaluation evaluation = evaluate(state_.network, examples, options);
  if (evaluation.labelled > 0) descend(evaluation.gradient, options);
  return evaluation.objective;
}

/// With only the regulariser's curvature 2 / C in the divisor, this would be the exact proximal step. The second term
/// there limits each weight's move to about its rate.
void Learner::descend(std::span<const float> gradient, const StepOptions& options) {
  const auto steps = static_cast<float>(++state_.steps);
  const float filter = options.filter;
  const float filtered_gain = 1 / (1 - std::pow(filter, steps));
  const float power_gain = 1 / (1 - std::pow(kPowerFilter, steps));
  const auto curvature = static_cast<float>(2 / options.slack_penalty);
  const float shrink = options.proximal ? 0 : curvature;
  float* __restrict weights = state_.network.weights.data();
  float* __restrict filtered = state_.filtered.data();
  float* __restrict power = state_.power.data();

  const auto move = [&](std::size_t first, std::size_t end, float rate, bool non_negative) {
    if (rate == 0) return;
    const float lowest = non_negative ? 0 : -std::numeric_limits<float>::max();
    // Averages of weights that see no gradient would decay into denormal numbers, which are very slow.
    const auto flushed = [](float value) { return std::abs(value) < 1e-30F ? 0 : value; };
    for (std::size_t at = first; at < end; ++at) {
      const float slope = gradient[at] + shrink * weights[at];
      filtered[at] = flushed(filter * filtered[at] + (1 - filter) * slope);
      power[at] = flushed(kPowerFilter * power[at] + (1 - kPowerFilter) * slope * slope);
      const float divisor = curvature * rate + std::sqrt(power[at] * power_gain) + 1e-20F;
      const float moved = weights[at] - rate * filtered[at] * filtered_gain / divisor;
      weights[at] = std::max(lowest, std::abs(moved) < 1e-12F ? 0 : moved);
    }
  };
  const std::size_t node_weights = state_.network.shape.node_weights();
  move(0, node_weights, options.node_rate, options.non_negative_nodes);
  move(node_weights, gradient.size(), options.edge_rate, true);
}

std::vector<double> train_batch(Learner& learner, std::span<const Example> examples, StepOptions options,
                                const Schedule& schedule, const Progress& progress) {
  require(!examples.empty(), "there is nothing to train on");
  Random random(schedule.seed);
  std::vector<std::size_t> waiting;
  std::vector<const Example*> batch(std::min(schedule.examples_per_step, examples.size()));
  return follow(schedule, std::move(options), progress, [&](int /*step*/, const StepOptions& now) {
    for (const Example*& example : batch) {
      if (waiting.empty()) waiting = random.permutation(examples.size());
      example = &examples[waiting.back()];
      waiting.pop_back();
    }
    return learner.step(batch, now);
  });
}

std::vector<double> train_nodes(Learner& learner, const Features& nodes, const Labels& truth, StepOptions options,
                                const Schedule& schedule, float noise, const Progress& progress) {
  constexpr std::size_t kNodesPerTask = 256;
  require(!truth.empty() && nodes.rows() == truth.size(), "{} labels for {} nodes", truth.size(), nodes.rows());
  const NoiseTable table(noise, schedule.seed);
  std::vector<Example> draws((schedule.examples_per_step + kNodesPerTask - 1) / kNodesPerTask);
  const std::vector<const Example*> batch = addresses(draws);
  options.edge_rate = 0;
  return follow(schedule, std::move(options), progress, [&](int step, const StepOptions& now) {
    tbb::parallel_for(std::size_t{0}, draws.size(), [&](std::size_t task) {
      Random random(schedule.seed, step * draws.size() + task);
      std::vector<int> rows(schedule.examples_per_step / draws.size());
      Labels labels;
      for (int& row : rows) {
        row = static_cast<int>(random.below(truth.size()));
        labels.push_back(truth[row]);
      }
      draws[task] = Example::independent(nodes.select(rows), std::move(labels));
      table.add_to(draws[task].scene.nodes, random);
    });
    return learner.step(batch, now);
  });
}

double objective(const Network& network, std::span<const Example> examples, const StepOptions& options) {
  return evaluate(network, addresses(examples), options).objective;
}

}  // namespace terracut
