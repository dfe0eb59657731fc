#include "outputs/journal.hpp"

#include <cstring>

#include "common/inputs.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/io/image_file.hpp"

namespace terracut {
namespace {

using nlohmann::json;

constexpr std::string_view kName = ".terracut-journal";

std::string text_of(const json& value) { return value.dump(-1, ' ', true, json::error_handler_t::replace); }

/// Names need not be UTF-8, as JSON must.
json as_read_back(const Path& path) { return json::parse(text_of(path.string())); }

json source_of(const FileTask& task) { return as_read_back(std::filesystem::weakly_canonical(task.input)); }

/// Each starts a line, in case the one before was torn.
std::string line_of(const json& entry) { return fmt::format("\n{}", text_of(entry)); }

}  // namespace

Journal::Journal(const ClassifyOptions& options)
    : folder_(options.out), settings_(text_of({settings_of(options), checksum_of(options.model)})) {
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

bool Journal::is_in(const Path& folder) { return std::filesystem::exists(folder / kName); }

json Journal::key_of(const Path& output) const { return as_read_back(output.lexically_relative(folder_)); }

json Journal::entry_for(const Path& output, const FileTask& task) const {
  return {{"output", key_of(output)}, {"input", source_of(task)}};
}

const json* Journal::find(const Path& output) const {
  const auto found = entries_.find(key_of(output));
  return found == entries_.end() ? nullptr : &found->second;
}

std::size_t Journal::signature_of(const FileTask& task) const {
  const Path input = std::filesystem::absolute(task.input).lexically_normal();
  std::vector<Path> sources = task.neighbours;
  sources.insert(sources.end(), {input, label_file_of(input),
                                 task.label_file.empty() ? Path() : Path(input).replace_extension(".label")});
  std::string all = settings_ + std::filesystem::weakly_canonical(input).string();
  for (const Path& source : sources) all.append(";").append(stamp_of(source));
  return std::hash<std::string>()(all);
}

std::optional<Outcome> Journal::finished(const FileTask& task, std::size_t signature) const {
  const json* entry = find(task.output);
  const auto is_filled_file = [](const Path& output) {
    return std::filesystem::is_regular_file(output) && !std::filesystem::is_empty(output);
  };
  if (entry == nullptr || entry->value("signature", json()) != signature ||
      !std::ranges::all_of(task.outputs(), is_filled_file))
    return std::nullopt;
  try {
    return entry->at("outcome").get<Outcome>();
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

void Journal::check_replaceable(const FileTask& task) const {
  for (const Path& output : task.outputs()) {
    if (!holds_something(output)) continue;
    const json* entry = find(output);
    if (entry == nullptr) {
      if (!is_our_png(output)) refuse_to_replace(output, "was not written there by terracut classify");
    } else if (const json source = entry->value("input", json()); source != source_of(task)) {
      refuse_to_replace(output, "is the result of another file, " + text_of(source));
    } else if (entry->contains("checksum") && (*entry)["checksum"] != checksum_of(output)) {
      refuse_to_replace(output, "was changed after terracut wrote it");
    }
  }
}

void Journal::begin(const FileTask& task) {
  std::string lines;
  for (const Path& output : task.outputs()) lines += line_of(entry_for(output, task));
  append(lines);
}

void Journal::finish(const FileTask& task, std::size_t signature, const Outcome& outcome) {
  std::string lines;
  for (const Path& output : task.outputs()) {
    json entry = entry_for(output, task);
    entry["checksum"] = checksum_of(output);
    if (output == task.output) entry.update({{"signature", signature}, {"outcome", outcome}});
    lines += line_of(entry);
  }
  append(lines);
}

void Journal::append(const std::string& lines) {
  const std::lock_guard lock(mutex_);
  if (!(std::ofstream(folder_ / kName, std::ios::app) << lines << std::flush)) {
    throw OutputError("cannot write {}: {}", (folder_ / kName).string(), std::strerror(errno));
  }
}

}  // namespace terracut
