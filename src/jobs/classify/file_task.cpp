#include "classify/file_task.hpp"

#include "terracut/base/apart.hpp"

namespace terracut {
namespace {

using nlohmann::json;

/// CBOR, since a file's name need not be the UTF-8 that JSON demands.
std::string encode(const json& value) {
  std::string bytes;
  json::to_cbor(value, bytes);
  return bytes;
}

/// A worker has another current folder.
std::string whole(const Path& path) { return path.empty() ? "" : std::filesystem::absolute(path).string(); }

ClassifyOptions options_from(const json& settings) {
  ClassifyOptions options{.confidence = settings.at("confidence"), .colours = settings.at("colours")};
  if (const json& units = settings.at("units"); !units.is_null()) options.units = Units{units.at(0), units.at(1)};
  options.classifier = {settings.at("inference"), settings.at("seed"), false, settings.at("tile_points")};
  settings.at("label_field").get_to(options.label_field);
  settings.at("keep").get_to(options.keep);
  settings.at("only").get_to(options.only);
  return options;
}

}  // namespace

std::vector<Path> FileTask::outputs() const {
  std::vector<Path> all = {output, label_file, confidence, colours};
  std::erase(all, Path());
  return all;
}

Labeller make_labeller(Model model, const ClassifyOptions& options) {
  if (auto* camera = std::get_if<CameraModel>(&model)) return make_image_labeller(std::move(*camera), options);
  return make_cloud_labeller(std::get<CloudModel>(std::move(model)), options);
}

Outcome attempt(const Labeller& labeller, const FileTask& task, const Progress& progress) {
  try {
    Outcome outcome;
    run_apart([&] { outcome = about_file(task.input, [&] { return labeller(task, progress); }); });
    return outcome;
  } catch (const InputError& error) {
    return {.failure = error.what()};
  }
}

json settings_of(const ClassifyOptions& options) {
  return {{"version", TERRACUT_VERSION},
          {"confidence", options.confidence},
          {"colours", options.colours},
          {"units", options.units ? json{options.units->horizontal_m, options.units->vertical_m} : json()},
          {"inference", options.classifier.inference},
          {"seed", options.classifier.seed},
          {"tile_points", options.classifier.tile_points},
          {"label_field", options.label_field},
          {"keep", options.keep},
          {"only", options.only}};
}

std::string encode_task(const FileTask& task, const ClassifyOptions& options) {
  json paths = {whole(task.input), whole(task.output), whole(task.label_file), whole(task.confidence),
                whole(task.colours)};
  json neighbours = json::array();
  for (const Path& neighbour : task.neighbours) neighbours.push_back(whole(neighbour));
  return encode({{"settings", settings_of(options)},
                 {"model", whole(options.model)},
                 {"paths", paths},
                 {"neighbours", neighbours},
                 {"corner", task.corner}});
}

Outcome decode_outcome(std::string_view bytes) { return json::from_cbor(bytes).get<Outcome>(); }

std::string failed_outcome(std::string_view cause) { return encode(Outcome{.failure = std::string(cause)}); }

std::string classify_task(std::string_view task, const Progress& progress) {
  const json order = json::from_cbor(task, true, false);
  if (!order.contains("settings") || order["settings"].value("version", "") != TERRACUT_VERSION) {
    throw Error("a worker has terracut {}, and was sent a task by another release", TERRACUT_VERSION);
  }
  ClassifyOptions options = options_from(order["settings"]);
  options.model = order.at("model").get<std::string>();
  const std::vector<std::string> paths = order.at("paths");
  const std::vector<std::string> neighbours = order.at("neighbours");
  const FileTask file{paths.at(0),       paths.at(1), paths.at(2),
                      paths.at(3),       paths.at(4), {neighbours.begin(), neighbours.end()},
                      order.at("corner")};
  return encode(attempt(make_labeller(read_model(options.model).model, options), file, progress));
}

}  // namespace terracut
