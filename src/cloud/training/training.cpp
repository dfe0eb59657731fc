#include "terracut/cloud/training.hpp"

#include "terracut/base/error.hpp"
#include "terracut/cloud/classifier.hpp"
#include "terracut/learn/quadratic_program.hpp"
#include "training/survey.hpp"

namespace terracut {
namespace {

constexpr std::size_t kLandmarks = 256;

/// How a preset is trained: first on independent nodes, then on patches with their edges.
struct Recipe {
  std::vector<int> hidden;
  bool has_edges;
  bool augment;
  double balance;
  std::size_t nodes;
  std::size_t patch_nodes;
  float noise;
  StepOptions node_step;
  Schedule node_schedule;
  StepOptions joint_step;
  Schedule joint_schedule;
};

/// The slack is a mean, so without this a few patches would be fitted as closely as a whole survey.
double slack_penalty_for(std::size_t labelled_points) {
  constexpr double kPointsPerUnit = 400;
  return std::clamp(static_cast<double>(labelled_points) / kPointsPerUnit, 50.0, 2e3);
}

Recipe recipe_for(const TrainingOptions& options, std::size_t labelled_points) {
  Recipe recipe;
  if (options.preset == Preset::kDefault) {
    recipe = {.hidden = {64, 64},
              .has_edges = true,
              .augment = true,
              .balance = 0.4,
              .nodes = 300'000,  // With half as many, rare classes suffer. With twice, nothing gains.
              .patch_nodes = 100'000,
              .noise = 0.45F,
              .node_step = {.slack_penalty = slack_penalty_for(labelled_points), .node_rate = 0.004F},
              .node_schedule = {.steps = 3000, .examples_per_step = 512},
              .joint_step = {.slack_penalty = 2e3, .node_rate = 0.0002F, .edge_rate = 0.06F},
              .joint_schedule = {.steps = 30, .examples_per_step = 6}};
  } else {
    recipe = {.has_edges = options.preset == Preset::kClassic,
              .augment = false,
              .balance = 0,
              .nodes = 200'000,
              .patch_nodes = 300'000,
              .noise = 0,
              .node_step = {.node_rate = 0.05F},
              .node_schedule = {.steps = 1000, .examples_per_step = 1024},
              .joint_step = {.node_rate = 0.02F, .edge_rate = 0.05F},
              .joint_schedule = {.steps = 150, .examples_per_step = 8}};
  }
  for (StepOptions* step : {&recipe.node_step, &recipe.joint_step}) {
    step->slack_penalty = options.slack_penalty.value_or(step->slack_penalty);
  }
  recipe.node_schedule.seed = recipe.joint_schedule.seed = options.seed;
  return recipe;
}

/// Holds what was drawn from the scans, and trains a network on it.
class Trainer {
 public:
  /// Completes the model's features, and gives it an untrained network.
  Trainer(std::span<const Source> sources, const TrainingOptions& options, const Progress& progress, CloudModel& model)
      : solver_(options.solver), progress_(progress) {
    const std::vector<std::size_t> counts = count_classes(sources, model);
    recipe_ = recipe_for(options, std::ranges::fold_left(counts, std::size_t{0}, std::plus()));
    const int classes = static_cast<int>(model.codes.size());
    recipe_.joint_step.costs = balancing_costs(counts, recipe_.balance);
    if (options.preset != Preset::kDefault) {
      const Samples images = draw_nodes(sources, model, 20'000, 0, false, options.seed, {});
      model.spin_basis = principal_spin_components(images.examples[0].scene.nodes);
    }
    if (recipe_.has_edges || solver_ == Solver::kQp) {
      patches_ = draw_patches(sources, model, recipe_.patch_nodes, recipe_.augment, options.seed, progress);
    }
    if (solver_ == Solver::kQp) {
      Samples whole = patches_;
      whole.reveal_held_out();
      check_program_size(classes, whole.examples);
    }
    nodes_ = draw_nodes(sources, model, recipe_.nodes, recipe_.balance, recipe_.augment, options.seed, progress);

    // A small scene is learned long before a large one, unless it must be learned in every pose.
    const double enough = 300 + (model.objects ? 2.6 : 1.3) * std::sqrt(nodes_.drawn_from);
    recipe_.node_schedule.steps = std::min(recipe_.node_schedule.steps, static_cast<int>(enough));

    Features& features = nodes_.examples[0].scene.nodes;
    model.standardiser = Standardiser::fit(features);
    if (options.kernel != Kernel::kLinear) {
      Features standard = features;
      model.standardiser.apply(standard);
      model.kernel = KernelMap::fit(options.kernel, standard, kLandmarks, options.seed);
    }
    adapt_features(model, features);
    for (Example& patch : patches_.examples) adapt_features(model, patch.scene.nodes);
    const int edge_features = recipe_.has_edges ? patches_.examples[0].scene.edges.dimension : 0;
    model.network = Network::untrained({classes, features.dimension, recipe_.hidden, edge_features}, options.seed);
  }

  void reveal_held_out() {
    nodes_.reveal_held_out();
    patches_.reveal_held_out();
  }

  Network improve(const Network& start) const {
    if (solver_ == Solver::kQp) return solve_quadratic_program(start.shape, patches_.examples, recipe_.joint_step);
    const Example& nodes = nodes_.examples[0];
    Learner alone(start);
    train_nodes(alone, nodes.scene.nodes, nodes.truth, recipe_.node_step, recipe_.node_schedule, recipe_.noise,
                progress_);
    if (!recipe_.has_edges) return alone.network();

    Learner together(alone.network());
    train_batch(together, patches_.examples, recipe_.joint_step, recipe_.joint_schedule, progress_);
    return together.network();
  }

 private:
  Recipe recipe_;
  Solver solver_;
  const Progress& progress_;
  Samples nodes_;
  Samples patches_;
};

Confusion score_held_out(std::span<const LabelledCloud> clouds, const Survey& survey, const Progress& progress) {
  const Classifier classifier(survey.model);
  const std::vector<Code>& codes = survey.model.codes;
  Confusion confusion;
  for (std::size_t index = 0; index < clouds.size(); ++index) {
    const Source& source = survey.sources[index];
    if (std::ranges::count(source.held_out, 1) == 0) continue;
    const std::vector<Code> found = classifier.classify(clouds[index].cloud, progress).codes;
    for (std::size_t point = 0; point < found.size(); ++point) {
      if (source.held_out[point] == 0 || source.labels[point] == kNoLabel) continue;
      confusion.add(source.labels[point], std::ranges::lower_bound(codes, found[point]) - codes.begin());
    }
  }
  return confusion;
}

}  // namespace

void TrainingOptions::validate() const {
  require(preset != Preset::kDefault || (kernel == Kernel::kLinear && solver == Solver::kSubgradient),
          "--kernel and --solver belong to the published model: add --preset classic");
  require(voxel_size.value_or(1) > 0 && std::isfinite(voxel_size.value_or(1)),
          "the voxel size must be a positive number");
  StepOptions{.slack_penalty = slack_penalty.value_or(1)}.validate();
}

TrainedCloudModel train_cloud_model(std::span<const LabelledCloud> clouds, const TrainingOptions& options,
                                    const Progress& progress) {
  options.validate();
  Survey survey = Survey::of(clouds, options, progress);
  CloudModel& model = survey.model;
  Trainer trainer(survey.sources, options, progress, model);

  model.network = trainer.improve(model.network);

  Confusion held_out = score_held_out(clouds, survey, progress);
  trainer.reveal_held_out();
  model.network = trainer.improve(model.network);
  std::vector<std::string> warnings;
  warnings.reserve(survey.sources.size());
  for (const Source& source : survey.sources) warnings.push_back(spacing_warning(source.scan, model));
  return {std::move(model), std::move(held_out), survey.held_out_files, std::move(warnings)};
}

}  // namespace terracut
