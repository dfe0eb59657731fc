#include "terracut/stream/pipeline.hpp"

#include "terracut/io/image_file.hpp"
#include "terracut/io/model_file.hpp"

namespace terracut {
namespace {

constexpr double kSaveEveryMs = 60'000;

CameraOptions completed(CameraOptions options) {
  options.sensor.validate();
  options.map.validate();
  options.segmenter = with_body_mask(options.segmenter, options.body_mask);
  return options;
}

CameraModel first_model(const CameraOptions& options) {
  require(!options.segmenter.frozen || !options.model.empty(), "--freeze needs a --model, or nothing would be known");
  if (options.model.empty()) return {.preset = options.preset.value_or(Preset::kDefault), .seed = options.seed};
  Model model = read_model(options.model, options.preset);
  if (!std::holds_alternative<CameraModel>(model))
    throw InputError("{}: this model was trained on labelled clouds, so it is for classify", options.model.string());
  return std::get<CameraModel>(std::move(model));
}

Segmenter make_segmenter(const CameraOptions& options, CameraModel model) {
  options.segmenter.check_applies_to(model.preset);
  if (options.model.empty()) return Segmenter(std::move(model), options.segmenter);
  return about_file(options.model, [&] { return Segmenter(std::move(model), options.segmenter); });
}

}  // namespace

CameraPipeline::CameraPipeline(CameraOptions options, std::optional<CameraModel> model)
    : options_(completed(std::move(options))),
      segmenter_(make_segmenter(options_, model ? std::move(*model) : first_model(options_))),
      mapper_(options_.segmenter.robot, options_.map) {}

void CameraPipeline::want(const Wanted& wanted) {
  wanted_ = wanted;
  mapper_ = Mapper(options_.segmenter.robot, options_.map);
  if (wanted.site) mapper_.keep_site();
}

void CameraPipeline::reconfigure(const SegmenterOptions& segmenter, const MapOptions& map) {
  map.validate();
  segmenter_.reconfigure(segmenter);
  mapper_.reconfigure(segmenter.robot, map);
  options_.segmenter = segmenter;
  options_.map = map;
}

Sensor& CameraPipeline::sensor() { return sensor_ ? *sensor_ : sensor_.emplace(options_.sensor); }

CameraResult CameraPipeline::process(const RawFrame& raw) {
  sensor().check(raw);
  const Frame frame = sensor().frame_of(raw);
  CameraResult result = process(observe(frame));
  result.image = frame.left.clone();
  return result;
}

CameraResult CameraPipeline::process(const Observation& observation) {
  CameraResult result{segmenter_.process(observation), options_.segmenter.robot, options_.map};
  const bool mapped = wanted_.ahead || wanted_.around || wanted_.site;
  if (mapped && observation.pose && observation.range.metric) {
    mapper_.add(result.segmentation);
    if (wanted_.ahead) result.remembered = mapper_.ahead();
    if (wanted_.around) result.around = mapper_.around();
    result.pose_complaint = mapper_.pose_check().complaint();
  }
  save_if_due();
  return result;
}

void CameraPipeline::save_if_due() {
  if (!save_ || since_save_.elapsed_ms() < kSaveEveryMs) return;
  since_save_ = {};
  if (const CameraModel model = segmenter_.model(); model.knows_two_classes()) save_(model);
}

SegmenterOptions with_body_mask(SegmenterOptions options, const Path& mask) {
  options.validate();
  if (!mask.empty()) options.robot.body = read_labels(mask);
  return options;
}

}  // namespace terracut
