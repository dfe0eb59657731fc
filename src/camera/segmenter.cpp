#include "terracut/camera/segmenter.hpp"

#include <algorithm>
#include <mutex>
#include <opencv2/imgproc.hpp>

#include "features/user_features.hpp"
#include "student/student.hpp"
#include "terracut/base/error.hpp"
#include "terracut/base/stopwatch.hpp"

namespace terracut {
namespace {

std::unique_ptr<Student> make_student(CameraModel& model, const SegmenterOptions& options) {
  require(model.codes.size() >= 2 && std::ranges::count(model.codes, kUnknown) == 0,
          "a model needs at least two classes, with codes from 1");
  require(!model.self_taught || model.codes == CameraModel().codes, "a self-taught model has ground and obstacle only");
  require(model.taught.empty() || model.taught.size() == model.codes.size(),
          "the model's counts do not fit its classes");
  using namespace camera_features;
  using Groups = std::vector<std::string>;
  const Groups ours = model.self_taught ? Groups{kSideways, kTexture} : Groups{kSurroundings};
  const Groups groups = model.preset == Preset::kDefault ? ours : Groups{camera_features::kColourBins};
  if (model.feature_groups.empty()) model.feature_groups = groups;
  require(model.feature_groups == groups, "the model uses features that this release lacks");
  if (model.preset == Preset::kBaseline) return make_histogram_student(model);
  if (model.preset == Preset::kClassic) return make_classic_student(model, options);
  return model.self_taught ? make_ground_student(model, options) : make_image_student(model, options);
}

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
  const std::vector<std::size_t> counts = student.lessons_in(view, static_cast<int>(model.codes.size()));
  for (std::size_t label = 0; label < counts.size(); ++label) model.taught[label] += counts[label];
}

void paint(const Guess& guess, const WorkingImage& image, const std::vector<std::uint8_t>& codes,
           Segmentation& result) {
  cv::Mat1b mask = cv::Mat1b::zeros(image.coarse.size());
  cv::Mat1b confidence = mask.clone();
  for (std::size_t node = 0; node < guess.labels.size(); ++node) {
    if (guess.labels[node] == kNoLabel) continue;
    mask.data[node] = codes[guess.labels[node]];
    confidence.data[node] = cv::saturate_cast<std::uint8_t>(255 * guess.confidence[node]);
  }
  result.mask = image.to_full_size(mask);
  result.confidence = image.to_full_size(confidence);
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
  require(max_range_m.value_or(1) > 0, "the range limit must be above 0 metres");
  StepOptions{.slack_penalty = slack_penalty.value_or(1)}.validate();
  robot.validate();
}

Segmenter::Segmenter(CameraModel model, const SegmenterOptions& options) : model_(std::move(model)), options_(options) {
  options_.validate();
  student_ = make_student(model_, options_);
  const bool ours = model_.preset == Preset::kDefault;
  teach_ = ours && options_.uses(Part::kSurface) ? teach_by_surface : teach_by_plane;
  trusts_geometry_ = ours && options_.uses(Part::kGeometry);
}

Segmenter::~Segmenter() = default;

Observation Segmenter::observe(const Frame& frame) const {
  Stopwatch watch;
  const cv::Mat1b& body = options_.robot.body;
  frame.validate();
  if (!body.empty() && body.size() != frame.left.size()) {
    throw InputError("the body mask is {}x{}, but the image is {}x{}", body.cols, body.rows, frame.left.cols,
                     frame.left.rows);
  }
  const std::shared_ptr<const Rectifier> rectifier = rectifier_for(frame);
  const Frame ideal = rectifier ? rectifier->rectify(frame) : frame;
  Observation observation{WorkingImage::of(ideal.left), {}, {}, rectifier};
  observation.image.features = features_at_nodes(frame.features, frame.left.size(), observation.image, rectifier.get());
  observation.range = measure_range(ideal, observation.image, options_.max_range_m);
  if (rectifier) rectifier->hide_unseen(observation.range.disparity, observation.image.step);
  hide_body(rectifier ? rectifier->to_rectified(body) : body, observation.range.disparity);
  observation.times = {{"range", watch.lap_ms()}};
  return observation;
}

Segmentation Segmenter::process(const Observation& observation) {
  require(model_.self_taught, "this model was trained on labelled images, so range cannot teach it: use classify");
  const WorkingImage& image = observation.image;
  settle_features(image.features);
  const Random random(model_.seed, model_.frames++);
  Stopwatch watch;
  Segmentation result{.range = observation.range, .times = observation.times};
  const auto finished = [&](std::string_view stage) { result.times.push_back({stage, watch.lap_ms()}); };

  const std::optional<GroundFix> ground = locate(observation.range, model_.ground, random);
  result.lesson =
      ground ? teach_(observation.range, *ground, options_.robot) : Verdict{cv::Mat1b::zeros(image.fine.size())};
  if (ground) model_.ground = ground;
  finished("teacher");

  // Range that shows no ground means a covered lens or a wall, whatever it looks like.
  const bool lost = !ground && !observation.range.disparity.empty();
  const View view = study(image, lost ? std::nullopt : model_.ground, result.lesson.codes);
  finished("features");

  if (ground && model_.knows_two_classes()) result.accuracy = student_->accuracy(view, random);
  if (ground && options_.learning) {
    student_->learn(view, random);
    count_taught(*student_, view, model_);
  }
  finished("learning");

  paint(model_.knows_two_classes() && !lost ? student_->guess(view, random) : Guess(), image, model_.codes, result);
  result.teacher = image.to_full_size(result.lesson.codes);
  if (trusts_geometry_) {
    result.teacher.copyTo(result.mask, result.teacher);
    result.confidence.setTo(255, result.teacher);
  }
  to_users_grid(observation.rectifier.get(), options_.robot.body, result);
  finished("inference");
  return result;
}

Segmentation Segmenter::classify(const cv::Mat& image, const cv::Mat& features) const {
  Frame{.left = image, .features = features}.validate();
  WorkingImage working = WorkingImage::of(image);
  working.features = features_at_nodes(features, image.size(), working, nullptr);
  const View view = study(working, model_.ground, {});
  Segmentation result;
  paint(model_.knows_two_classes() ? student_->guess(view, Random(model_.seed)) : Guess(), view.image, model_.codes,
        result);
  return result;
}

std::vector<double> Segmenter::train(std::size_t count, const TrainingFrames& frames, const Progress& progress) {
  std::mutex mutex;
  std::vector<std::optional<GroundFix>> grounds(count);
  const auto view_at = [&](std::size_t index) -> std::optional<View> {
    const std::optional<TrainingFrame> frame = frames(index);
    if (!frame) return std::nullopt;
    require(frame->labels.empty() == model_.self_taught, "a model learns from range or from labels, not from both");
    const auto& [image, range, times, rectifier] = frame->observation;
    const std::optional<GroundFix> ground = grounds[index] = locate(range, std::nullopt, Random(model_.seed, index));
    if (model_.self_taught && !ground) return std::nullopt;
    View view = study(image, ground, ground ? teach_(range, *ground, options_.robot).codes : frame->labels);
    const std::lock_guard lock(mutex);
    count_taught(*student_, view, model_);
    return view;
  };
  std::vector<double> objectives = student_->train(count, view_at, progress);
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
  student_->store(model);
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
  student_ = make_student(model_, options_);
}

View Segmenter::study(const WorkingImage& image, const std::optional<GroundFix>& ground, const cv::Mat1b& codes) const {
  View view{image, ground, codes.empty() ? Labels() : labels_of(image.to_nodes(codes), model_.codes)};
  view.image.features = standard_features(model_.features, image.features);
  view.notes = student_->study(view);
  return view;
}

}  // namespace terracut
