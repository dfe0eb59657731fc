#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>

#include "terracut/camera/model.hpp"
#include "terracut/camera/sensor/rectifier.hpp"
#include "terracut/camera/teacher/teacher.hpp"

namespace terracut {

/// The parts of the default self-taught model that can be left out, to measure what each adds.
enum class Part {
  kSurface,   ///< Without it, the published teacher.
  kGeometry,  ///< The teacher's last word in the mask.
  kEdges,
  kReplay,
  kShrinking,  ///< Lessons from a shrunken copy of each frame.
  kPosition,   ///< The feature that says how far to the side a node is.
  kHorizon,    ///< Lessons from above the horizon, which show what distant obstacles look like.
  kVariation,  ///< Random changes to each lesson.
};

struct SegmenterOptions {
  /// Range beyond this is discarded, for every purpose.
  std::optional<double> max_range_m;
  /// C, in the objective of learn/learner.hpp. Each preset has a default.
  std::optional<double> slack_penalty;
  bool learning = true;
  Robot robot;
  std::vector<Part> without;

  bool uses(Part part) const { return std::ranges::count(without, part) == 0; }
  void validate() const;
};

struct StageTime {
  std::string_view stage;
  double ms;
};

/// What can be worked out from a frame alone, and so on any thread and ahead of its turn.
struct Observation {
  WorkingImage image;
  RangeImage range;
  std::vector<StageTime> times;
  std::shared_ptr<const Rectifier> rectifier;  ///< Null if the frame needed none.
};

/// Images are on the pixel grid of the frame's left image.
struct Segmentation {
  cv::Mat1b mask;        ///< The best guess, as the model's codes. 0 is unknown.
  cv::Mat1b teacher;     ///< What geometry alone said, as MaskCodes.
  cv::Mat1b confidence;  ///< 255 is surest.
  RangeImage range;      ///< These two are on the fine grid.
  Verdict lesson;
  /// `mask` and `confidence` on the grid that those two are `range.step` times smaller than.
  cv::Mat1b rectified_mask, rectified_confidence;
  cv::Matx33d rectified_from_raw = cv::Matx33d::eye();
  /// How much of the teacher's labels appearance got right, before it learned from them.
  std::optional<double> accuracy;
  std::vector<StageTime> times;
};

/// An image to train on. It has either `labels`, on the left image's grid with 0 for unlabelled, or range.
struct TrainingFrame {
  Observation observation;
  cv::Mat1b labels;
};
/// Gives training frame number i, or nothing to skip it. It is called from several threads at once.
using TrainingFrames = std::function<std::optional<TrainingFrame>(std::size_t)>;

class Student;
struct View;

/// Labels camera frames, and learns from their range as it goes. One object serves one stream of frames.
class Segmenter {
 public:
  /// The default model is an empty one. Throws ArgumentError for a model whose parts do not fit each other.
  explicit Segmenter(CameraModel model = {}, const SegmenterOptions& options = {});
  ~Segmenter();

  /// Throws InputError for a frame that cannot be used, and then has learned nothing from it.
  Segmentation process(const Frame& frame) { return process(observe(frame)); }

  /// The two halves of that. `observe` may run on other threads while `process` does.
  Observation observe(const Frame& frame) const;
  Segmentation process(const Observation& observation);

  /// Labels an image by appearance alone, and changes nothing. Any number of threads may call it at once.
  Segmentation classify(const cv::Mat& image, const cv::Mat& features = {}) const;

  /// Batch training, on all frames together. Returns the objective before each step.
  /// Throws InputError unless the frames hold at least two classes.
  std::vector<double> train(std::size_t count, const TrainingFrames& frames, const Progress& progress = {});

  void set_learning(bool learning) { options_.learning = learning; }
  bool learning() const { return options_.learning; }

  /// A Segmenter built from this goes on exactly as this one would.
  CameraModel model() const;

 private:
  std::optional<GroundFix> locate(const RangeImage& range, const std::optional<GroundFix>& last, Random random) const;
  std::shared_ptr<const Rectifier> rectifier_for(const Frame& frame) const;
  /// The first frame of a new model settles whether it takes features, and their scale.
  void settle_features(const cv::Mat& features);
  View study(const WorkingImage& image, const std::optional<GroundFix>& ground, const cv::Mat1b& codes) const;

  CameraModel model_;  ///< Less what the student holds.
  SegmenterOptions options_;
  std::unique_ptr<Student> student_;
  Verdict (*teach_)(const RangeImage&, const GroundFix&, const Robot&);
  /// Whether the teacher has the last word in the mask. The published models have it only in training.
  bool trusts_geometry_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Rectifier> last_rectifier_;
};

}  // namespace terracut
