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

struct SegmenterOptions {
  /// Range beyond this is discarded, for every purpose.
  std::optional<double> max_range_m;
  /// C, in the objective of learn/learner.hpp. Each preset has a default.
  std::optional<double> slack_penalty;
  /// A frozen model learns nothing more.
  bool frozen = false;
  Robot robot;

  /// These throw ArgumentError: for a value out of range, and for one that a preset would ignore.
  void validate() const;
  void check_applies_to(Preset preset) const;
};

struct Appearance;

/// What can be worked out from a frame alone, and so on any thread and ahead of its turn.
struct Observation {
  WorkingImage image;
  RangeImage range;
  std::shared_ptr<const Appearance> appearance, appearance_from_afar;
  std::shared_ptr<const Rectifier> rectifier;  ///< Null if the frame needed none.
  bool turned_over = false;  ///< Whether the camera is upside down, so that its image was turned after rectifying.
  std::optional<double> time_s;
  std::optional<Pose> pose;
};

/// Images are on the pixel grid of the frame's left image.
struct Segmentation {
  cv::Mat1b mask;        ///< The best guess, as the model's codes. 0 is unknown.
  cv::Mat1b teacher;     ///< What geometry alone said, as MaskCodes.
  cv::Mat1b confidence;  ///< 255 is surest.
  RangeImage range;      ///< These two are on the fine grid.
  Verdict verdict;
  /// Mask and confidence in rectified coordinates, at full resolution.
  cv::Mat1b rectified_mask, rectified_confidence;
  cv::Matx33d rectified_from_raw = cv::Matx33d::eye();
  /// How much of the teacher's labels appearance got right, before it learned from them.
  std::optional<double> accuracy;
  std::optional<double> time_s;
  std::optional<Pose> pose;

  /// Straight down, in the rectified camera's frame, if the pose knows that.
  std::optional<cv::Vec3d> gravity() const;
  /// The raw camera's optical frame from that of the footing, with x forward, y left and z up from under the camera.
  cv::Affine3d camera_from_ground() const;
};

/// An image to train on. It has either `labels`, on the left image's grid with 0 for unlabelled, or range.
struct TrainingFrame {
  Observation observation;
  cv::Mat1b labels;
};
/// Gives training frame number i, or nothing to skip it. It is called from several threads at once.
using TrainingFrames = std::function<std::optional<TrainingFrame>(std::size_t)>;

struct Stages;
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

  /// What was learned stays. Throws ArgumentError, and then changes nothing.
  void reconfigure(const SegmenterOptions& options);
  void set_learning(bool learning) { options_.frozen = !learning; }
  bool learning() const { return !options_.frozen; }

  /// A Segmenter built from this goes on exactly as this one would, but for parallax, since a model holds no images.
  CameraModel model() const;

 private:
  /// Also updates what the model knows of the camera.
  Verdict judge(const Observation& observation, Random random, CameraModel& model) const;
  Parallax measure_parallax(const Observation& observation, const GroundFix& ground);
  std::shared_ptr<const Rectifier> rectifier_for(const Frame& frame) const;
  /// The first frame of a new model settles whether it takes features, and their scale.
  void settle_features(const cv::Mat& features);
  View view_of(const Observation& observation, const std::optional<GroundFix>& ground, const cv::Mat1b& codes,
               const Parallax& parallax = {}) const;
  void learn(const View& view, Random random);
  Segmentation guess(const View& view, Random random) const;

  CameraModel model_;  ///< Less what the student holds.
  SegmenterOptions options_;
  std::unique_ptr<Stages> stages_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Rectifier> last_rectifier_;
};

}  // namespace terracut
