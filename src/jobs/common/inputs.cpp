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

void Failures::add(const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (messages_.insert(message).second) progress_.warn(message);
}

std::vector<std::string> Failures::messages() const { return {messages_.begin(), messages_.end()}; }

std::string counted(std::size_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

}  // namespace terracut
