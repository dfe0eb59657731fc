#include "terracut/jobs/live.hpp"

#include "common/inputs.hpp"
#include "common/labels.hpp"

namespace terracut {
namespace {

Segmenter make_segmenter(const RunOptions& options, std::optional<CameraModel> given) {
  require(options.segmenter.learning || given || !options.model.empty(),
          "--freeze needs a --model, or nothing would be known");
  const SegmenterOptions settings = with_body_mask(options.segmenter, options.body_mask);
  options.map.validate();
  if (given) return Segmenter(std::move(*given), settings);
  if (options.model.empty())
    return Segmenter(CameraModel{.preset = options.preset.value_or(Preset::kDefault), .seed = options.seed}, settings);
  Model model = load_model(options.model, options.preset);
  return about_file(options.model, [&] {
    if (!std::holds_alternative<CameraModel>(model))
      throw InputError("this model was trained on labelled clouds, so it is for classify");
    return Segmenter(std::get<CameraModel>(std::move(model)), settings);
  });
}

}  // namespace

LiveCamera::LiveCamera(const RunOptions& options, std::optional<CameraModel> model)
    : layout_(options.layout), segmenter_(make_segmenter(options, std::move(model))) {
  layout_.validate();
  // A baseline alone may be waiting for its camera_info.
  if (!layout_.calibration.empty()) rigs_ = std::make_unique<RigFinder>(layout_);
}

Segmentation LiveCamera::process(Frame frame) {
  if (!rigs_) rigs_ = std::make_unique<RigFinder>(layout_);
  if (!frame.depth_m.empty()) frame.depth_m = rigs_->depth_in(frame.depth_m);
  if (!frame.disparity.empty()) frame.disparity = RigFinder::disparity_in(frame.disparity);
  if (!frame.rig) frame.rig = rigs_->rig_for(frame.left.size());
  return segmenter_.process(frame);
}

void LiveCamera::set_camera_infos(const std::vector<std::string>& texts, bool rectified) {
  RecordingOptions layout = layout_;
  layout.camera_infos = texts;
  layout.rectified |= rectified && layout.calibration.empty();
  rigs_ = std::make_unique<RigFinder>(layout);
}

}  // namespace terracut
