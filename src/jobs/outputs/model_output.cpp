#include "terracut/jobs/model_output.hpp"

#include "outputs/output_folder.hpp"

namespace terracut {
namespace fs = std::filesystem;
namespace {

using Kind = ModelOutput::Kind;

Kind kind_of(const Model& model) {
  const auto* camera = std::get_if<CameraModel>(&model);
  if (camera == nullptr) return Kind::kClouds;
  return camera->self_taught ? Kind::kSelfTaught : Kind::kLabelledImages;
}

std::string_view purpose_of(Kind kind) {
  if (kind == Kind::kClouds) return "for clouds";
  return kind == Kind::kSelfTaught ? "for images that taught itself" : "for images that was trained on labels";
}

bool holds_a_file(const Path& path) { return fs::is_regular_file(path) && !fs::is_empty(path); }

std::size_t hash_of(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

Path with_tag(const Path& path, std::string_view tag) {
  return path.parent_path() / fmt::format("{}.{}{}", path.stem().string(), tag, path.extension().string());
}

/// A copy, so that the model is never missing from its place.
Path set_aside(const Path& path, std::string_view bytes) {
  Path aside;
  for (int number = 1; aside.empty() || fs::exists(aside); ++number)
    aside = with_tag(path, fmt::format("earlier-{}", number));
  write_file(aside, bytes, true);
  return aside;
}

}  // namespace

void ModelOutput::check(const Path& path, Kind kind) {
  const AtomicFile trial(path);
  if (!holds_a_file(path)) return;
  if (!is_model_file(path)) refuse_to_replace(path, "exists and is not a terracut model");
  if (const Kind found = kind_of(read_model(path).model); found != kind)
    refuse_to_replace(path, fmt::format("is a model {}", purpose_of(found)));
}

void ModelOutput::continues(const Path& path) { own_hash_ = hash_of(read_file(path)); }

void ModelOutput::save(const Path& path, const Model& model, const Progress& progress) {
  const auto* camera = std::get_if<CameraModel>(&model);
  if (camera != nullptr && !camera->knows_two_classes())
    throw OutputError("nothing has been learned, so {} was not written", path.string());
  check(path, kind_of(model));
  const std::string bytes = encode_model(model);
  if (holds_a_file(path)) {
    if (const std::string earlier = read_file(path); earlier != bytes && hash_of(earlier) != own_hash_) {
      progress.warn(
          fmt::format("{} held another model, which is now {}", path.string(), set_aside(path, earlier).string()));
    }
  }
  write_file(path, bytes, true);
  own_hash_ = hash_of(bytes);
}

Path ModelOutput::save_partial(const Path& path, const Model& model, const Progress& progress) {
  Path place = holds_a_file(path) ? with_tag(path, "partial") : path;
  if (place != path) progress.warn(fmt::format("some inputs were bad, so {} is left as it was", path.string()));
  save(place, model, progress);
  return place;
}

}  // namespace terracut
