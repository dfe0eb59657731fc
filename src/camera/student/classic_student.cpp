#include "student/student.hpp"
#include "terracut/camera/features/colour_bins.hpp"

namespace terracut {
namespace {

Example example_of(const View& view) { return {view.appearance->colour_bins, view.truth}; }

/// The model of Vernaza, Taskar and Lee (2008).
class ClassicStudent : public Student {
 public:
  ClassicStudent(CameraModel& model, std::optional<double> slack_penalty)
      : learner_(take_learner(model, classic_shape(static_cast<int>(model.codes.size())))),
        step_(classic_online_step()),
        seed_(model.seed) {
    step_.slack_penalty = slack_penalty.value_or(step_.slack_penalty);
  }

  Guess guess(const View& view, Random /*random*/) const override {
    const Scene& scene = view.appearance->colour_bins;
    Potentials potentials;
    learner_.network().evaluate(scene, potentials);
    return Guess::by_cut(*scene.graph, potentials);
  }

  void learn(const View& view, Random /*random*/) override {
    const Example example = example_of(view);
    learner_.step(std::array{&example}, step_);
  }

  std::vector<double> train(std::size_t count, const Views& views, const Progress& progress) override {
    std::vector<Example> all(count);
    for_each_view(count, views, progress, [&](std::size_t index, const View& view) { all[index] = example_of(view); });
    std::erase_if(all, [](const Example& example) { return example.truth.empty(); });
    if (all.empty()) return {};
    const StepOptions step{.slack_penalty = step_.slack_penalty,
                           .node_rate = 0.1F,
                           .edge_rate = 0.6F,
                           .filter = 0.8F,
                           .non_negative_nodes = true};
    return train_batch(learner_, all, step, {.steps = 200, .examples_per_step = 10, .seed = seed_}, progress);
  }

  void store(CameraModel& model) const override { model.learner = learner_.state(); }

 private:
  Learner learner_;
  StepOptions step_;
  std::uint64_t seed_;
};

}  // namespace

NetworkShape classic_shape(int classes) { return {classes, kColourBins, {}, 2 * kColourBins}; }

StepOptions classic_online_step() {
  return {.slack_penalty = 1e5,
          .node_rate = 0.05F,
          .edge_rate = 0.6F,
          .filter = 0.8F,
          .proximal = true,
          .non_negative_nodes = true};
}

std::unique_ptr<Student> make_classic_student(CameraModel& model, std::optional<double> slack_penalty) {
  return std::make_unique<ClassicStudent>(model, slack_penalty);
}

}  // namespace terracut
