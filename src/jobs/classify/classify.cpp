#include "terracut/jobs/classify.hpp"

#include "classify/batch_report.hpp"
#include "classify/labellers.hpp"
#include "classify/suggest.hpp"
#include "terracut/io/built_in_model.hpp"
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
  if (options.suggested > 0) {
    task.extras[kSuggestedPoints] = options.out / "suggested" / picture;
    task.extras[kSuggestedAreas] = options.out / "suggested" / Path(picture).replace_extension(".geojson");
  }
  return task;
}

Model model_for(const ClassifyOptions& options) {
  const std::vector<double>& bands = options.vegetation_bands_m;
  if (!options.model.empty()) {
    require(bands.empty(), "--vegetation-bands is for the built-in classes, which need no --model");
    return read_model(options.model, options.preset);
  }
  require(options.preset.value_or(Preset::kDefault) == Preset::kDefault,
          "the built-in classes have only the default preset");
  require(bands.empty() || (bands.size() == 2 && bands[0] >= 0 && bands[0] <= bands[1]),
          "--vegetation-bands takes two rising heights, such as 0.5,1.5");
  CloudModel model = built_in_cloud_model();
  model.ground.vegetation = bands.empty()
                                ? asprs::VegetationBands()
                                : asprs::VegetationBands{static_cast<float>(bands[0]), static_cast<float>(bands[1])};
  return model;
}

Labeller make_labeller(Model model, const ClassifyOptions& options) {
  if (auto* camera = std::get_if<CameraModel>(&model)) return make_image_labeller(std::move(*camera), options);
  return make_cloud_labeller(std::get<CloudModel>(std::move(model)), options);
}

json settings_of(const ClassifyOptions& options) {
  return {{"model", options.model.empty() ? "" : std::filesystem::absolute(options.model).string()},
          {"confidence", options.confidence},
          {"colours", options.colours},
          {"units", json_of(options.units)},
          {"inference", options.classifier.inference},
          {"seed", options.classifier.seed},
          {"tile_points", options.classifier.tile_points},
          {"label_field", options.label_field},
          {"keep", options.keep},
          {"only", options.only},
          {"forbidden", options.classifier.forbidden},
          {"suggested", options.suggested},
          {"remapped", options.remapped},
          {"vegetation_bands_m", options.vegetation_bands_m}};
}

}  // namespace

Labeller classify_labeller_from(const json& settings) {
  ClassifyOptions options;
  options.model = settings.at("model").get<std::string>();
  options.units = units_from(settings.at("units"));
  settings.at("confidence").get_to(options.confidence);
  settings.at("colours").get_to(options.colours);
  settings.at("inference").get_to(options.classifier.inference);
  settings.at("seed").get_to(options.classifier.seed);
  settings.at("tile_points").get_to(options.classifier.tile_points);
  settings.at("forbidden").get_to(options.classifier.forbidden);
  settings.at("label_field").get_to(options.label_field);
  settings.at("keep").get_to(options.keep);
  settings.at("only").get_to(options.only);
  settings.at("remapped").get_to(options.remapped);
  settings.at("vegetation_bands_m").get_to(options.vegetation_bands_m);
  settings.at("suggested").get_to(options.suggested);
  return make_labeller(model_for(options), options);
}

Summary classify(const ClassifyOptions& options, const Progress& progress) {
  require(!options.out.empty(), "classifying needs an output folder");
  const Model model = model_for(options);
  const auto* cloud_model = std::get_if<CloudModel>(&model);
  const bool images = cloud_model == nullptr;
  const FileBatch batch{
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
