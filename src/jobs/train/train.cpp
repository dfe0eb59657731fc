#include "common/unread_files.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/jobs/commands.hpp"
#include "train/train_kinds.hpp"

namespace terracut {

namespace {

bool holds_only_clouds(const Path& labels) {
  if (!std::filesystem::is_directory(labels)) return std::filesystem::exists(labels) && is_cloud_file(labels);
  return list_files(labels, is_image_file, true).empty() && !list_files(labels, is_cloud_file, true).empty();
}

void refuse_options_for_other_data(TrainOptions options, bool labelled_images, bool recordings) {
  using namespace option_groups;
  TrainOptions defaults;
  const Options given = options_of(options);
  const Options usual = options_of(defaults);
  if (recordings) return refuse_unused(given, usual, {kClouds, kLabels}, "recordings");
  if (labelled_images) refuse_unused(given, usual, {kClouds}, "images");
  refuse_unused(given, usual, {kRecording, kSensor, kRobot}, labelled_images ? "labelled images" : "clouds");
}

}  // namespace

Path save_trained(const Model& model, const Path& out, const Failures& failures, const Progress& progress) {
  if (!failures.messages().empty()) return ModelOutput().save_partial(out, model, progress);
  ModelOutput().save(out, model, progress);
  return out;
}

Summary train(const TrainOptions& options, const Progress& progress) {
  require(!options.inputs.empty() && !options.out.empty(), "training needs inputs, and a file for the model");
  options.segmenter.validate();
  const bool labelled_images = !options.labels.empty() && !holds_only_clouds(options.labels);
  const bool recordings = options.labels.empty() && is_recording(options.inputs[0], options.layout);
  refuse_options_for_other_data(options, labelled_images, recordings);
  using Kind = ModelOutput::Kind;
  const Kind unless_labelled = recordings ? Kind::kSelfTaught : Kind::kClouds;
  ModelOutput::check(options.out, labelled_images ? Kind::kLabelledImages : unless_labelled);
  if (!recordings) warn_of_unread_files(options.inputs, {}, progress);
  if (labelled_images) return train_on_images(options, progress);
  if (recordings) return train_on_recordings(options, progress);
  return train_on_clouds(options, progress);
}

}  // namespace terracut
