#include "terracut/camera/segmenter.hpp"

#include <algorithm>
#include <mutex>
#include <opencv2/imgproc.hpp>

#include "features/user_features.hpp"
#include "stages.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

Labels labels_of(const cv::Mat1b& node_codes, const std::vector<std::uint8_t>& codes) {
  Labels label_of(256, kNoLabel);
  for (std::size_t label = 0; label < codes.size(); ++label) label_of[codes[label]] = static_cast<Label>(label);
  Labels labels(node_codes.total());
  std::transform(node_codes[0], node_codes[0] + labels.size(), labels.begin(),
                 [&](std::uint8_t code) { return label_of[code]; });
  return labels;
}

void count_taught(const Student& student, const View& view, CameraModel& model) {
  model.taught.resize(model.codes.size());
  const std::vector<std::size_t> counts = student.taught_by(view, static_cast<int>(model.codes.size()));
  for (std::size_t label = 0; label < counts.size(); ++label) model.taught[label] += counts[label];
}

Segmentation painted(const Guess& guess, const WorkingImage& image, const std::vector<std::uint8_t>& codes) {
  cv::Mat1b mask = cv::Mat1b::zeros(image.coarse.size());
  cv::Mat1b confidence = mask.clone();
  for (std::size_t node = 0; node < guess.labels.size(); ++node) {
    if (guess.labels[node] == kNoLabel) continue;
    mask.data[node] = codes[guess.labels[node]];
    confidence.data[node] = cv::saturate_cast<std::uint8_t>(255 * guess.confidence[node]);
  }
  return {.mask = image.to_full_size(mask), .confidence = image.to_full_size(confidence)};
}

void add_verdict(Verdict verdict, const Observation& observation, const Teacher& teacher, Segmentation& result) {
  result.teacher = observation.image.to_full_size(verdict.codes);
  result.verdict = std::move(verdict);
  result.range = observation.range;
  result.time_s = observation.time_s;
  result.pose = observation.pose;
  if (!result.verdict.voids.empty() && cv::countNonZero(result.verdict.voids) > 0) {
    const cv::Mat1b voids = observation.image.to_full_size(result.verdict.voids);
    result.mask.setTo(kUnknown, voids);
    result.confidence.setTo(0, voids);
  }
  if (!teacher.has_the_last_word()) return;
  result.teacher.copyTo(result.mask, result.teacher);
  result.confidence.setTo(255, result.teacher);
}

cv::Mat1b turned_over(const cv::Mat1b& image) {
  cv::Mat1b turned;
  if (!image.empty()) cv::flip(image, turned, -1);
  return turned;
}

/// The body mask on the grid that the work is done on.
cv::Mat1b rectified_body(const cv::Mat1b& body, const Observation& observation) {
  const cv::Mat1b rectified = observation.rectifier ? observation.rectifier->to_rectified(body) : body;
  return observation.turned_over ? turned_over(rectified) : rectified;
}

cv::Matx33d rectified_from_raw(const Observation& observation) {
  const cv::Matx33d rectifying =
      observation.rectifier ? observation.rectifier->rectified_from_raw() : cv::Matx33d::eye();
  return observation.turned_over ? cv::Matx33d::diag({-1, -1, 1}) * rectifying : rectifying;
}

/// Drops the range of the robot's own body, and of what lies outside a raw image.
void hide_what_is_no_scene(const cv::Mat1b& body, Observation& observation) {
  RangeImage& range = observation.range;
  if (range.disparity.empty() || (body.empty() && !observation.rectifier)) return;
  range.hidden = cv::Mat1b::zeros(range.disparity.size());
  if (observation.rectifier) {
    // A pixel with no range is outside if a distant point there would be.
    cv::Mat1f probe;
    cv::max(range.disparity, 1e-3, probe);
    if (observation.turned_over) cv::flip(probe, probe, -1);
    observation.rectifier->hide_unseen(probe, range.step);
    range.hidden = observation.turned_over ? turned_over(probe == 0) : cv::Mat1b(probe == 0);
  }
  if (!body.empty()) {
    cv::Mat1b sized;
    cv::resize(rectified_body(body, observation) != 0, sized, range.disparity.size(), 0, 0, cv::INTER_AREA);
    range.hidden |= sized;
  }
  range.disparity.setTo(0, range.hidden);
  if (!range.known.empty()) range.known.setTo(kUnknown, range.hidden);
}

void to_users_grid(const Observation& observation, const cv::Mat1b& body, Segmentation& result) {
  const cv::Mat1b hidden = rectified_body(body, observation);
  result.rectified_mask = result.mask;
  result.rectified_confidence = result.confidence;
  result.rectified_from_raw = rectified_from_raw(observation);
  for (cv::Mat1b* output : {&result.mask, &result.teacher, &result.confidence}) {
    if (!hidden.empty()) output->setTo(0, hidden);
    if (observation.turned_over) *output = turned_over(*output);
    if (observation.rectifier) *output = observation.rectifier->to_raw(*output);
    if (observation.rectifier && !body.empty()) output->setTo(0, body);
  }
}

std::optional<cv::Vec3d> gravity_of(const std::optional<Pose>& pose, const cv::Matx33d& rectified_from_raw) {
  if (!pose || !pose->z_is_up) return std::nullopt;
  return rectified_from_raw * (pose->world_from_camera.rotation().t() * cv::Vec3d(0, 0, -1));
}

/// Within about 45 degrees, so that a pose in other axes than the optical frame's does not pass for it.
bool is_upside_down(const Frame& frame, const Mounting& mounting) {
  const std::optional<cv::Vec3d> down = gravity_of(frame.pose, cv::Matx33d::eye());
  return mounting.upside_down || (down && (*down)[1] < -0.3 && -(*down)[1] > std::abs((*down)[0]));
}

/// Gravity gives the pitch of a camera that looks down more steeply than is usual.
Mounting mounting_of(const Observation& observation, Mounting stated) {
  constexpr double kSteepDegrees = 45;
  const std::optional<cv::Vec3d> down = gravity_of(observation.pose, rectified_from_raw(observation));
  const double pitch = down ? std::asin(std::clamp((*down)[2], -1.0, 1.0)) * 180 / CV_PI : 0;
  if (!stated.pitch_down_degrees && pitch > kSteepDegrees && pitch < 75) stated.pitch_down_degrees = pitch;
  return stated;
}

/// The highest row in which range shows much of the plane, or the last.
int first_row_of_ground(const cv::Mat1f& disparity, const GroundPlane& plane) {
  constexpr int kEvery = 4;
  constexpr int kOneIn = 16;
  constexpr double kOnPlaneShare = 0.1;
  for (int y = 0; y < disparity.rows; ++y) {
    int on_plane = 0;
    for (int x = 0; x < disparity.cols; x += kEvery)
      on_plane += std::abs(disparity(y, x) - plane.at(x, y)) < kOnPlaneShare * disparity(y, x);
    if (on_plane * kEvery * kOneIn >= disparity.cols) return y;
  }
  return disparity.rows - 1;
}

/// The rows of nodes that need features at full size. They start a little above the horizon, where distant obstacles
/// are learned, and end where the ground is so near that half the size will do. They go by the frame alone, so that
/// frames can be observed in any order.
cv::Range distant_rows(const Observation& observation, const Mounting& stated) {
  constexpr double kAboveHorizonRadians = 0.07;
  constexpr double kBelowHorizonRadians = 0.17;
  // They take in this much of the measured ground, or a sensor of short range would teach none at full size.
  constexpr double kMeasuredRadians = 0.05;
  // Each size of image needs a network of its own, so the rows move in steps.
  constexpr int kRowStep = 4;
  const RangeImage& range = observation.range;
  const int rows = observation.image.coarse.rows;
  if (range.disparity.empty()) return {0, rows};
  const std::optional<GroundFix> ground =
      GroundFinder(range, {.pitch_down_degrees = mounting_of(observation, stated).pitch_down_degrees})
          .find({}, Random(0));
  if (!ground) return {0, rows};
  const GroundPlane& plane = ground->plane;
  const auto [highest, lowest] =
      std::minmax({-plane.at(0, 0) / plane.per_y, -plane.at(range.rig.size.width, 0) / plane.per_y});
  const auto step_at = [&](double fine_y, int most) {
    return static_cast<int>(std::clamp(fine_y / 2, 0.0, 1.0 * most)) / kRowStep * kRowStep;
  };
  const int start = step_at(highest - kAboveHorizonRadians * range.rig.fy, rows / 2);
  const double taught = first_row_of_ground(range.disparity, plane) + kMeasuredRadians * range.rig.fy;
  const int end = step_at(std::max(lowest + kBelowHorizonRadians * range.rig.fy, taught), rows) + kRowStep;
  return {start, std::min(std::max(end, start + 4 * kRowStep), rows)};
}

}  // namespace

std::optional<cv::Vec3d> Segmentation::gravity() const { return gravity_of(pose, rectified_from_raw); }

cv::Affine3d Segmentation::camera_from_ground() const {
  if (!verdict.footing) return {cv::Matx33d(0, -1, 0, 0, 0, -1, 1, 0, 0), {}};
  const GroundSurface plane(verdict.footing->plane);
  const cv::Matx33d turn = rectified_from_raw.t() * plane.camera_from_ground();
  return {turn, turn * cv::Vec3d(0, 0, -plane.camera_height())};
}

void SegmenterOptions::validate() const {
  require(max_range_m.value_or(1) > 0, "--max-range must be above 0 metres");
  StepOptions{.slack_penalty = slack_penalty.value_or(1)}.validate();
  robot.validate();
}

void SegmenterOptions::check_applies_to(Preset preset) const {
  const bool limits_given = robot.step_m != Robot().step_m || robot.slope_degrees != Robot().slope_degrees;
  require(preset == Preset::kDefault || !limits_given, "--step and --slope do not apply to the preset {}",
          name_of(preset));
  require(preset != Preset::kBaseline || !slack_penalty, "--slack-penalty does not apply to the preset baseline");
}

Segmenter::Segmenter(CameraModel model, const SegmenterOptions& options) : model_(std::move(model)), options_(options) {
  options_.validate();
  stages_ = std::make_unique<Stages>(model_, options_);
}

Segmenter::~Segmenter() = default;

void Segmenter::reconfigure(const SegmenterOptions& options) {
  options.validate();
  options.check_applies_to(model_.preset);
  model_ = model();
  options_ = options;
  stages_ = std::make_unique<Stages>(model_, options_);
}

Observation Segmenter::observe(const Frame& frame) const {
  const cv::Mat1b& body = options_.robot.body;
  frame.validate();
  if (!body.empty() && body.size() != frame.left.size()) {
    throw InputError("the body mask is {}x{}, but the image is {}x{}", body.cols, body.rows, frame.left.cols,
                     frame.left.rows);
  }
  const std::shared_ptr<const Rectifier> rectifier = rectifier_for(frame);
  Observation observation{.rectifier = rectifier,
                          .turned_over = is_upside_down(frame, options_.robot.mounting),
                          .time_s = frame.time_s,
                          .pose = frame.pose};
  Frame ideal = rectifier ? rectifier->rectify(frame) : frame;
  if (observation.turned_over) ideal = ideal.turned_over();
  observation.image = WorkingImage::of(ideal.left);
  observation.image.features = features_at_nodes(frame.features, frame.left.size(), observation.image, rectifier.get());
  if (observation.turned_over && !frame.features.empty())
    cv::flip(observation.image.features, observation.image.features, -1);
  observation.range = measure_range(ideal, observation.image, options_.max_range_m);
  hide_what_is_no_scene(body, observation);
  const FeatureSet& features = stages_->features;
  const int rows = observation.image.coarse.rows;
  const cv::Range distant = features.is_pretrained() && stages_->student->learns_from_afar()
                                ? distant_rows(observation, options_.robot.mounting)
                                : cv::Range(0, rows);
  observation.appearance = std::make_shared<Appearance>(features.appearance_of(observation.image, distant));
  if (distant.end < rows ||
      (stages_->student->learns_from_afar() && !options_.frozen && !observation.range.disparity.empty()))
    observation.appearance_from_afar =
        std::make_shared<Appearance>(features.appearance_of(observation.image.from_afar(), {distant.start / 2, rows}));
  return observation;
}

Segmentation Segmenter::process(const Observation& observation) {
  require(model_.self_taught, "this model was trained on labelled images, so range cannot teach it: use classify");
  settle_features(observation.image.features);
  const Random random(model_.seed, model_.frames++);

  Verdict verdict = judge(observation, random, model_);
  const bool ground = verdict.surface.has_value();
  if (ground && model_.ground) verdict.parallax = measure_parallax(observation, *model_.ground);

  // Range that shows no ground means a covered lens or a wall, whatever it looks like.
  const bool lost = !ground && !observation.range.disparity.empty();
  const View view = view_of(observation, model_.ground, verdict.codes, verdict.parallax);
  const auto accuracy =
      ground && model_.knows_two_classes() ? std::optional(stages_->student->accuracy(view, random)) : std::nullopt;
  if (ground && !options_.frozen) learn(view, random);

  Segmentation result = lost ? painted({}, view.image, model_.codes) : guess(view, random);
  result.accuracy = accuracy;
  add_verdict(std::move(verdict), observation, *stages_->teacher, result);
  to_users_grid(observation, options_.robot.body, result);
  return result;
}

Segmentation Segmenter::classify(const cv::Mat& image, const cv::Mat& features) const {
  Frame{.left = image, .features = features}.validate();
  Observation observation{WorkingImage::of(image)};
  observation.image.features = features_at_nodes(features, image.size(), observation.image, nullptr);
  observation.appearance = std::make_shared<Appearance>(stages_->features.appearance_of(observation.image));
  return guess(view_of(observation, model_.ground, {}), Random(model_.seed));
}

std::vector<double> Segmenter::train(std::size_t count, const TrainingFrames& frames, const Progress& progress) {
  std::mutex mutex;
  std::vector<std::optional<GroundFix>> grounds(count);
  const auto view_at = [&](std::size_t index) -> std::optional<View> {
    const std::optional<TrainingFrame> frame = frames(index);
    if (!frame) return std::nullopt;
    require(frame->labels.empty() == model_.self_taught, "a model learns from range or from labels, not from both");
    CameraModel alone;
    const Verdict verdict = judge(frame->observation, Random(model_.seed, index), alone);
    const std::optional<GroundFix> ground = grounds[index] = alone.ground;
    if (model_.self_taught && !ground) return std::nullopt;
    View view = view_of(frame->observation, ground, ground ? verdict.codes : frame->labels);
    const std::lock_guard lock(mutex);
    count_taught(*stages_->student, view, model_);
    return view;
  };
  std::vector<double> objectives = stages_->student->train(count, view_at, progress);
  for (const std::optional<GroundFix>& ground : grounds) model_.ground = ground ? ground : model_.ground;
  model_.frames += count;
  if (!model_.knows_two_classes()) {
    throw InputError("{}", model_.self_taught ? "no frame shows both ground and obstacles within range"
                                              : "the labels cover fewer than two classes");
  }
  return objectives;
}

CameraModel Segmenter::model() const {
  CameraModel model = model_;
  stages_->student->store(model);
  return model;
}

Verdict Segmenter::judge(const Observation& observation, Random random, CameraModel& model) const {
  const RangeImage& range = observation.range;
  const Robot& robot = options_.robot;
  const auto [in_view, footing] =
      locate_ground(range, model.ground, mounting_of(observation, robot.mounting), robot.step_m, random, model.seat);
  Verdict verdict =
      in_view ? stages_->teacher->judge(range, *in_view) : Verdict{cv::Mat1b::zeros(observation.image.fine.size())};
  if (in_view) model.ground = in_view;
  if (in_view && range.source == RangeSource::kDepth) verdict.codes.setTo(kObstacle, range.known);
  model.depth_reach_m = std::max(model.depth_reach_m, farthest_depth_m(range));
  verdict.footing = footing;
  if (footing) verdict.voids = find_voids(range, *footing, model.depth_reach_m);
  return verdict;
}

Parallax Segmenter::measure_parallax(const Observation& observation, const GroundFix& ground) {
  if (!observation.pose || !observation.range.metric) return {};
  return stages_->parallax.measure(
      observation.image, observation.range, ground,
      observation.pose->world_from_camera * cv::Affine3d(rectified_from_raw(observation).t()),
      options_.robot.clearance_m);
}

std::shared_ptr<const Rectifier> Segmenter::rectifier_for(const Frame& frame) const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Rectifier> last = last_rectifier_;
  lock.unlock();
  std::shared_ptr<const Rectifier> rectifier = Rectifier::of(frame, last);
  lock.lock();
  return last_rectifier_ = rectifier;
}

void Segmenter::settle_features(const cv::Mat& features) {
  if (model_.frames > 0 || features.empty()) return check_features(model_.features, features);
  require(model_.preset == Preset::kDefault, "only the default preset learns from features of your own");
  model_.features = fit_features(features);
  stages_->make_student(model_, options_);
}

View Segmenter::view_of(const Observation& observation, const std::optional<GroundFix>& ground, const cv::Mat1b& codes,
                        const Parallax& parallax) const {
  const WorkingImage& image = observation.image;
  View view{image, ground, codes.empty() ? Labels() : labels_of(image.to_nodes(codes), model_.codes),
            observation.appearance, observation.appearance_from_afar};
  view.frozen = options_.frozen;
  if (parallax.cell_px > 0) view.hints = labels_of(parallax.codes_at_nodes(image.coarse.size()), model_.codes);
  view.image.features = standard_features(model_.features, image.features);
  return view;
}

void Segmenter::learn(const View& view, Random random) {
  require(view.appearance_from_afar || !stages_->student->learns_from_afar(),
          "a frame that was observed while the model was frozen cannot teach it");
  stages_->student->learn(view, random);
  count_taught(*stages_->student, view, model_);
}

Segmentation Segmenter::guess(const View& view, Random random) const {
  return painted(model_.knows_two_classes() ? stages_->student->guess(view, random) : Guess(), view.image,
                 model_.codes);
}

}  // namespace terracut
