#pragma once

#include "features/appearance.hpp"
#include "terracut/camera/model.hpp"

namespace terracut {

/// A frame as a student sees it.
struct View {
  WorkingImage image;
  /// Where the ground is, or was last seen.
  std::optional<GroundFix> ground;
  /// For each node, from the teacher or the user. Empty if there is none.
  Labels truth;
  std::shared_ptr<const Appearance> appearance;
  /// Null unless the student learns from it, or it stands in for the nearest rows.
  std::shared_ptr<const Appearance> appearance_from_afar;
  /// For each node, what parallax suggests. Empty if there is none.
  Labels hints;
  /// Whether the model has stopped learning.
  bool frozen = false;
};

/// For each node.
struct Guess {
  Labels labels;
  std::vector<float> confidence;

  static Guess by_cut(const Graph& graph, const Potentials& potentials);
};

/// Gives view number i, or nothing to skip it. It may be called from several threads.
using Views = std::function<std::optional<View>(std::size_t)>;

/// The stage that learns what things look like. Each preset has its own.
class Student {
 public:
  virtual ~Student() = default;

  /// Whether it also learns from each frame as that would look from further away.
  virtual bool learns_from_afar() const { return false; }

  /// A student may hold on to the view's truth, where it has any.
  virtual Guess guess(const View& view, Random random) const = 0;
  /// The share of the view's truth that appearance alone gets right.
  virtual double accuracy(const View& view, Random random) const;
  /// How many nodes of each class learning from the view would see.
  virtual std::vector<std::size_t> taught_by(const View& view, int classes) const {
    return count_labels(view.truth, classes);
  }
  /// One frame's worth of online learning.
  virtual void learn(const View& view, Random random) = 0;
  /// Batch training. Returns the objective before each step.
  virtual std::vector<double> train(std::size_t count, const Views& views, const Progress& progress) = 0;
  virtual void store(CameraModel& model) const = 0;
};

/// Each takes its state out of `model`, or starts afresh if that has not learned yet.
std::unique_ptr<Student> make_histogram_student(CameraModel& model);
std::unique_ptr<Student> make_classic_student(CameraModel& model, std::optional<double> slack_penalty);
/// These keep a reference to the features.
std::unique_ptr<Student> make_ground_student(CameraModel& model, const FeatureSet& features,
                                             std::optional<double> slack_penalty);
std::unique_ptr<Student> make_image_student(CameraModel& model, const FeatureSet& features,
                                            std::optional<double> slack_penalty);

/// Loads all views in parallel, and hands each to `keep` with its number.
void for_each_view(std::size_t count, const Views& views, const Progress& progress,
                   const std::function<void(std::size_t, const View&)>& keep);

/// The learner that `model` holds, which must have this shape, or a new one.
Learner take_learner(CameraModel& model, const NetworkShape& shape);

double share_right(const Labels& truth, const Labels& guessed);

}  // namespace terracut
