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
  if (!teacher.has_the_last_word()) return;
  result.teacher.copyTo(result.mask, result.teacher);
  result.confidence.setTo(255, result.teacher);
}

void hide_body(const cv::Mat1b& body, cv::Mat image) {
  if (body.empty() || image.empty()) return;
  cv::Mat1b sized;
  cv::resize(body != 0, sized, image.size(), 0, 0, cv::INTER_AREA);
  image.setTo(0, sized);
}

void to_users_grid(const Rectifier* rectifier, const cv::Mat1b& body, Segmentation& result) {
  const cv::Mat1b hidden = rectifier != nullptr ? rectifier->to_rectified(body) : body;
  result.rectified_mask = result.mask;
  result.rectified_confidence = result.confidence;
  if (rectifier != nullptr) result.rectified_from_raw = rectifier->rectified_from_raw();
  for (cv::Mat1b* output : {&result.mask, &result.teacher, &result.confidence}) {
    if (!hidden.empty()) output->setTo(0, hidden);
    if (rectifier != nullptr) *output = rectifier->to_raw(*output);
    if (rectifier != nullptr && !body.empty()) output->setTo(0, body);
  }
}

/// Without a stated height, the last one seen by the same camera keeps a table top or the foot of a cliff from
/// being taken for the ground.
Mounting mounting_for(const RangeImage& range, const std::optional<GroundFix>& last, Mounting stated) {
  if (!range.metric) stated.height_m.reset();
  const bool same_camera = last && last->rig.size == range.rig.size && last->rig.fx == range.rig.fx &&
                           last->rig.baseline_m == range.rig.baseline_m;
  if (!stated.height_m && same_camera) stated.height_m = last->camera_height();
  return stated;
}

}  // namespace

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

Observation Segmenter::observe(const Frame& frame) const {
  const cv::Mat1b& body = options_.robot.body;
  frame.validate();
  if (!body.empty() && body.size() != frame.left.size()) {
    throw InputError("the body mask is {}x{}, but the image is {}x{}", body.cols, body.rows, frame.left.cols,
                     frame.left.rows);
  }
  const std::shared_ptr<const Rectifier> rectifier = rectifier_for(frame);
  const Frame ideal = rectifier ? rectifier->rectify(frame) : frame;
  Observation observation{
      .image = WorkingImage::of(ideal.left), .rectifier = rectifier, .time_s = frame.time_s, .pose = frame.pose};
  observation.image.features = features_at_nodes(frame.features, frame.left.size(), observation.image, rectifier.get());
  observation.range = measure_range(ideal, observation.image, options_.max_range_m);
  if (rectifier) rectifier->hide_unseen(observation.range.disparity, observation.image.step);
  hide_body(rectifier ? rectifier->to_rectified(body) : body, observation.range.disparity);
  observation.appearance = std::make_shared<Appearance>(stages_->features.appearance_of(observation.image));
  if (stages_->student->learns_from_afar() && !options_.frozen && !observation.range.disparity.empty())
    observation.appearance_from_afar =
        std::make_shared<Appearance>(stages_->features.appearance_of(observation.image.from_afar()));
  return observation;
}

Segmentation Segmenter::process(const Observation& observation) {
  require(model_.self_taught, "this model was trained on labelled images, so range cannot teach it: use classify");
  settle_features(observation.image.features);
  const Random random(model_.seed, model_.frames++);

  const std::optional<GroundFix> ground = locate(observation.range, model_.ground, random);
  if (ground) model_.ground = ground;
  Verdict verdict = ground ? stages_->teacher->judge(observation.range, *ground)
                           : Verdict{cv::Mat1b::zeros(observation.image.fine.size())};

  // Range that shows no ground means a covered lens or a wall, whatever it looks like.
  const bool lost = !ground && !observation.range.disparity.empty();
  const View view = view_of(observation, model_.ground, verdict.codes);
  const auto accuracy =
      ground && model_.knows_two_classes() ? std::optional(stages_->student->accuracy(view, random)) : std::nullopt;
  if (ground && !options_.frozen) learn(view, random);

  Segmentation result = lost ? painted({}, view.image, model_.codes) : guess(view, random);
  result.accuracy = accuracy;
  add_verdict(std::move(verdict), observation, *stages_->teacher, result);
  to_users_grid(observation.rectifier.get(), options_.robot.body, result);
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
    const RangeImage& range = frame->observation.range;
    const std::optional<GroundFix> ground = grounds[index] = locate(range, std::nullopt, Random(model_.seed, index));
    if (model_.self_taught && !ground) return std::nullopt;
    View view =
        view_of(frame->observation, ground, ground ? stages_->teacher->judge(range, *ground).codes : frame->labels);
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

std::optional<GroundFix> Segmenter::locate(const RangeImage& range, const std::optional<GroundFix>& last,
                                           Random random) const {
  return find_ground(range, last, mounting_for(range, last, options_.robot.mounting), random);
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

View Segmenter::view_of(const Observation& observation, const std::optional<GroundFix>& ground,
                        const cv::Mat1b& codes) const {
  const WorkingImage& image = observation.image;
  View view{image, ground, codes.empty() ? Labels() : labels_of(image.to_nodes(codes), model_.codes),
            observation.appearance, observation.appearance_from_afar};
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
