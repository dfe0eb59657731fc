#include "common/inputs.hpp"

#include <algorithm>

namespace terracut {
namespace fs = std::filesystem;

Path resolved(const Path& path) {
  std::error_code error;
  const Path real = fs::weakly_canonical(fs::absolute(path), error);
  const Path result = error ? fs::absolute(path).lexically_normal() : real;
  return result.has_filename() ? result : result.parent_path();
}

std::vector<Input> find_inputs(std::span<const Path> paths, bool (*wanted)(const Path&), std::string_view kind,
                               const Path& except) {
  require(!paths.empty(), "no input was given");
  std::vector<Input> inputs;
  std::set<Path> seen;
  for (const Path& path : paths) {
    if (!fs::exists(path)) throw InputError("{}: no such file or folder", path.string());
    const bool folder = fs::is_directory(path);
    std::vector<Path> files = folder ? list_files(path, wanted, true) : std::vector{path};
    if (folder && !except.empty() && !is_within(resolved(path), resolved(except))) {
      std::erase_if(files, [&](const Path& file) { return is_within(resolved(file), resolved(except)); });
    }
    if (files.empty()) throw InputError("{}: the folder has no {}", path.string(), kind);
    for (const Path& file : files) {
      if (seen.insert(fs::absolute(file).lexically_normal()).second) {
        inputs.push_back({file, folder ? file.lexically_relative(path) : file.filename()});
      }
    }
  }
  return inputs;
}

ByName::ByName(std::span<const Input> files) {
  for (const Input& file : files) files_.emplace(Path(file.relative).replace_extension(), file.path);
}

const Path* ByName::find(const Path& relative) const {
  const auto [first, end] = files_.equal_range(Path(relative).replace_extension());
  if (std::distance(first, end) > 1) {
    for (auto file = first; file != end; ++file) {
      if (file->second.filename() == relative.filename()) return &file->second;
    }
    throw InputError("{} and {} have the same name", first->second.string(), std::next(first)->second.string());
  }
  return first == end ? nullptr : &first->second;
}

void OutputPlan::protect(const Path& input) { inputs_.insert(resolved(input)); }

void OutputPlan::claim(const Path& output, const Path& source) {
  const Path real = resolved(output);
  if (inputs_.contains(real) || inputs_.contains(real.parent_path())) {
    throw OutputError("{} would overwrite an input: choose another output", output.string());
  }
  if (const auto [other, fresh] = source_of_.emplace(real, source); !fresh) {
    throw OutputError("{} and {} would both be written to {}", other->second.string(), source.string(),
                      output.string());
  }
  if (writable_.insert(real.parent_path()).second || fs::is_directory(real)) const AtomicFile trial(output);
}

void OutputPlan::claim_model(const Path& output, bool for_images) {
  if (fs::is_regular_file(output) && !fs::is_empty(output)) {
    if (!is_model_file(output))
      throw OutputError("{} exists and is not a terracut model, so it is not replaced", output.string());
    if (std::holds_alternative<CameraModel>(read_model(output).model) != for_images) {
      throw OutputError("{} is a model for {}, so it is not replaced", output.string(),
                        for_images ? "clouds" : "images");
    }
  }
  claim(output, "the model");
}

bool holds_something(const Path& place) { return fs::exists(place) && !fs::is_empty(place); }

void refuse_to_replace(const Path& output, std::string_view because) {
  throw OutputError("{} {}, so it is not replaced: choose another --out, or remove it", output.string(), because);
}

void check_starts_as_ours(const Path& output, std::string_view mark) {
  if (fs::is_regular_file(output) && !fs::is_empty(output) && read_file(output, 256).find(mark) == std::string::npos)
    refuse_to_replace(output);
}

void Failures::add(const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (messages_.insert(message).second) progress_.warn(message);
}

std::vector<std::string> Failures::messages() const { return {messages_.begin(), messages_.end()}; }

Model load_model(const Path& path, std::optional<Preset> wanted) {
  Model model = read_model(path).model;
  const Preset preset = std::visit([](const auto& held) { return held.preset; }, model);
  require(wanted.value_or(preset) == preset, "{} has the preset {}, which cannot be changed", path.string(),
          name_of(preset));
  return model;
}

std::string counted(std::size_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

}  // namespace terracut
