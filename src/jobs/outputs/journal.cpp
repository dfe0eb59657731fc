#include "outputs/journal.hpp"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

namespace terracut {
namespace {

using nlohmann::json;

constexpr std::string_view kName = ".terracut-journal";

std::string text_of(const json& value) { return value.dump(-1, ' ', true, json::error_handler_t::replace); }

/// Each starts a line, in case the one before was torn.
std::string line_of(const std::string& output, const Journal::Entry& entry) {
  json line = {{"output", output},
               {"command", entry.origin.command},
               {"input", entry.origin.input},
               {"fingerprint", entry.origin.fingerprint},
               {"checksum", entry.checksum}};
  if (entry.replaced_checksum) line["replaced"] = *entry.replaced_checksum;
  if (!entry.note.empty()) line["note"] = entry.note;
  return "\n" + text_of(line);
}

Journal::Entry entry_in(const json& line) {
  return {{line.value("command", "classify"), line.at("input"), line.value("fingerprint", "")},
          line.at("checksum"),
          line.contains("replaced") ? std::optional(line["replaced"].get<std::uint32_t>()) : std::nullopt,
          line.value("note", "")};
}

}  // namespace

Journal::Journal(Path folder) : folder_(std::move(folder)) {
  std::ifstream file(folder_ / kName);
  for (std::string text; std::getline(file, text); ++lines_) {
    try {
      const json line = json::parse(text);
      const std::string output = line.at("output");
      entries_.insert_or_assign(output, entry_in(line));
    } catch (const json::exception&) {
      continue;  // A torn line records nothing.
    }
  }
}

const Journal::Entry* Journal::find(const Path& output) const {
  const auto found = entries_.find(as_recorded(output.lexically_relative(folder_)));
  return found == entries_.end() ? nullptr : &found->second;
}

bool Journal::mentions(std::string_view command) const {
  return std::ranges::any_of(entries_, [&](const auto& entry) { return entry.second.origin.command == command; });
}

void Journal::record(const Path& output, Entry entry) {
  const std::string key = as_recorded(output.lexically_relative(folder_));
  if (!(std::ofstream(folder_ / kName, std::ios::app) << line_of(key, entry) << std::flush))
    throw OutputError("cannot write {}: {}", (folder_ / kName).string(), std::strerror(errno));
  entries_[key] = std::move(entry);
}

void Journal::drop_outdated_lines() {
  if (lines_ < 1000 + 4 * entries_.size()) return;
  std::string latest;
  for (const auto& [output, entry] : entries_) latest += line_of(output, entry);
  write_file(folder_ / kName, latest);
  lines_ = entries_.size();
}

std::string Journal::as_recorded(const std::string& text) { return json::parse(text_of(text)); }

}  // namespace terracut
