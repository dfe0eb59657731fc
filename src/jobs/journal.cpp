#include "journal.hpp"

#include <cstring>

#include "terracut/io/cloud_file.hpp"

namespace terracut {
namespace {

using nlohmann::json;

constexpr std::string_view kName = ".terracut-journal";

std::string text_of(const json& value) { return value.dump(-1, ' ', true, json::error_handler_t::replace); }

/// Each starts a line, in case the one before was torn.
std::string line_of(const json& entry) { return fmt::format("\n{}", text_of(entry)); }

std::string stamps_of(const std::vector<Path>& paths) {
  std::string stamps;
  for (const Path& path : paths) stamps += stamp_of(path) + ";";
  return stamps;
}

}  // namespace

Journal::Journal(const ClassifyOptions& options)
    : folder_(options.out),
      settings_(text_of({settings_of(options), std::hash<std::string>()(read_file(options.model))})) {
  std::ifstream file(folder_ / kName);
  std::size_t lines = 0;
  for (std::string line; std::getline(file, line); ++lines) {
    const json entry = json::parse(line, nullptr, false);
    if (entry.contains("output") && entry["output"].is_string()) entries_[entry["output"]] = entry;
  }
  if (lines < 1000 + 4 * entries_.size()) return;
  std::string latest;
  for (const auto& [key, entry] : entries_) latest += line_of(entry);
  write_file(folder_ / kName, latest);
}

std::string Journal::key_of(const Path& output) const {
  return json::parse(text_of(output.lexically_relative(folder_).string()));
}

std::size_t Journal::signature_of(const FileTask& task) const {
  const Path input = std::filesystem::absolute(task.input).lexically_normal();
  std::vector<Path> sources = task.neighbours;
  sources.insert(sources.end(), {input, label_file_of(input),
                                 task.label_file.empty() ? Path() : Path(input).replace_extension(".label")});
  return std::hash<std::string>()(settings_ + input.string() + stamps_of(sources));
}

std::optional<Outcome> Journal::finished(const FileTask& task, std::size_t signature) const {
  const auto found = entries_.find(key_of(task.output));
  try {
    if (found == entries_.end() || found->second.at("signature") != signature ||
        found->second.at("stamps") != stamps_of(task.outputs()))
      return std::nullopt;
    return found->second.at("outcome").get<Outcome>();
  } catch (const json::exception&) {
    return std::nullopt;  // It was begun, and not finished.
  }
}

void Journal::begin(const FileTask& task) {
  std::string lines;
  for (const Path& output : task.outputs()) lines += line_of({{"output", key_of(output)}});
  append(lines);
}

void Journal::finish(const FileTask& task, std::size_t signature, const Outcome& outcome) {
  append(line_of({{"output", key_of(task.output)},
                  {"signature", signature},
                  {"stamps", stamps_of(task.outputs())},
                  {"outcome", outcome}}));
}

void Journal::append(const std::string& lines) {
  const std::lock_guard lock(mutex_);
  if (!(std::ofstream(folder_ / kName, std::ios::app) << lines << std::flush)) {
    throw OutputError("cannot write {}: {}", (folder_ / kName).string(), std::strerror(errno));
  }
}

}  // namespace terracut
