#include "terracut/jobs/classify.hpp"

#include "classify/batch_report.hpp"
#include "classify/labellers.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/io/image_file.hpp"

namespace terracut {
namespace {

using nlohmann::json;

FileTask task_for(const Input& input, const ClassifyOptions& options, bool images) {
  const Path picture = Path(input.relative).replace_extension(images ? ".png" : ".ply");
  FileTask task{input.path, options.out / (images ? picture : input.relative)};
  if (const Path labels = label_file_of(input.relative); !images && !labels.empty())
    task.extras[kLabelFile] = options.out / labels;
  if (options.confidence && images) task.extras[kConfidence] = options.out / kConfidence / picture;
  if (options.colours) task.extras[kColours] = options.out / kColours / picture;
  return task;
}

Labeller make_labeller(Model model, const ClassifyOptions& options) {
  if (auto* camera = std::get_if<CameraModel>(&model)) return make_image_labeller(std::move(*camera), options);
  return make_cloud_labeller(std::get<CloudModel>(std::move(model)), options);
}

json settings_of(const ClassifyOptions& options) {
  return {{"model", std::filesystem::absolute(options.model).string()},
          {"confidence", options.confidence},
          {"colours", options.colours},
          {"units", json_of(options.units)},
          {"inference", options.classifier.inference},
          {"seed", options.classifier.seed},
          {"tile_points", options.classifier.tile_points},
          {"label_field", options.label_field},
          {"keep", options.keep},
          {"only", options.only}};
}

}  // namespace

Labeller classify_labeller_from(const json& settings) {
  const ClassifyOptions options{
      .model = settings.at("model").get<std::string>(),
      .confidence = settings.at("confidence"),
      .colours = settings.at("colours"),
      .units = units_from(settings.at("units")),
      .classifier = {settings.at("inference"), settings.at("seed"), false, settings.at("tile_points")},
      .label_field = settings.at("label_field"),
      .keep = settings.at("keep"),
      .only = settings.at("only")};
  return make_labeller(read_model(options.model).model, options);
}

Summary classify(const ClassifyOptions& options, const Progress& progress) {
  require(!options.out.empty(), "classifying needs an output folder");
  const Model model = read_model(options.model, options.preset);
  const auto* cloud_model = std::get_if<CloudModel>(&model);
  const bool images = cloud_model == nullptr;
  const Batch batch{
      .command = "classify",
      .inputs = options.inputs,
      .out = options.out,
      .is_input = images ? is_image_file : is_cloud_file,
      .kind = fmt::format("{}, which this model is for", images ? "images" : fmt::format("clouds ({})", kCloudFormats)),
      .task_for = [&](const Input& input) { return task_for(input, options, images); },
      .settings = settings_of(options),
      .model = options.model,
      .labeller = make_labeller(model, options),
      .dispatch = options.dispatch,
      .reach_m = images || cloud_model->objects ? 0 : layout_of(*cloud_model).context_m,
      .units = options.units,
      .tabulate = [&](std::span<const BatchItem> items) { return tabulate_classes(items, images); }};
  return summarise_classes(run_batch(batch, progress), images, options.out);
}

}  // namespace terracut
