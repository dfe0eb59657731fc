#pragma once

/// Max-margin training by projected subgradient steps (Vernaza, Taskar and Lee, 2008). It minimises
///
///     |w|^2 + C * (the summed slack of all examples) / (the number of labelled nodes)
///
/// over all weights, keeping those of edges non-negative. Subgradients are averaged by an IIR filter, and each weight
/// has a step size of its own, which shrinks with the recent size of its subgradient.

#include <functional>
#include <span>

#include "terracut/base/progress.hpp"
#include "terracut/learn/slack.hpp"

namespace terracut {

struct StepOptions {
  /// C. A larger one fits the examples more closely.
  double slack_penalty = 1e4;
  /// About the most that one step moves a weight. At 0, those weights and their averages are left alone.
  float node_rate = 0.05F;
  float edge_rate = 0.05F;
  /// The share of the filtered subgradient that survives each step.
  float filter = 0.9F;
  /// Penalises the distance from the current weights instead of from 0, so that online learning does not forget.
  bool proximal = false;
  bool non_negative_nodes = false;
  ClassCosts costs;

  void validate() const;
};

/// All that a learner knows. One that is built from it goes on exactly as the original would.
struct LearnerState {
  Network network;
  std::vector<float> filtered;  ///< The averaged subgradient.
  std::vector<float> power;     ///< Its averaged square.
  std::uint64_t steps = 0;
};

class Learner {
 public:
  explicit Learner(const Network& start);
  explicit Learner(LearnerState state);

  /// One step on the examples together, which are worked on in parallel. The result is the same on any number of
  /// threads. Returns the objective before the step. Without any label, nothing changes.
  double step(std::span<const Example* const> examples, const StepOptions& options);

  const Network& network() const { return state_.network; }
  const LearnerState& state() const { return state_; }

 private:
  void descend(std::span<const float> gradient, const StepOptions& options);

  LearnerState state_;
};

struct Schedule {
  int steps = 200;
  /// How many examples each step sees. They are taken in shuffled passes.
  std::size_t examples_per_step = 8;
  std::uint64_t seed = 0;
};

/// Batch training, with step sizes that fall to nothing. Returns the objective before each step.
std::vector<double> train_batch(Learner& learner, std::span<const Example> examples, StepOptions options,
                                const Schedule& schedule, const Progress& progress = {});

/// The same with no edges, on random draws of `schedule.examples_per_step` nodes: a multi-class SVM, if the network is
/// linear. A step is far cheaper than one with inference, so this also gives joint training its start.
/// `noise` is the spread of what is added to each drawn feature, to keep hidden layers from learning rows by heart.
std::vector<double> train_nodes(Learner& learner, const Features& nodes, const Labels& truth, StepOptions options,
                                const Schedule& schedule, float noise = 0, const Progress& progress = {});

/// The objective that the learners minimise.
double objective(const Network& network, std::span<const Example> examples, const StepOptions& options);

}  // namespace terracut
