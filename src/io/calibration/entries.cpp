#include "calibration/entries.hpp"

#include <yaml-cpp/yaml.h>

#include <array>
#include <cmath>
#include <opencv2/core.hpp>

#include "cloud/text/cells.hpp"
#include "files/text.hpp"
#include "terracut/io/files.hpp"

namespace terracut {
namespace {

using Table = Entries::Table;

/// A few YAML aliases can stand for billions of values, and OpenCV's parser has no limit on depth.
constexpr int kMostNodes = 20'000;
constexpr int kMostTags = 1000;
constexpr std::size_t kLongestName = 256;

/// A matrix's "data" is the matrix itself.
std::string joined(const std::string& parent, std::string_view key) {
  if (parent.size() + key.size() > kLongestName)
    throw InputError("a name in it is too long, or too deep, for a calibration");
  return key == "data" ? parent : parent.empty() ? lower_case(key) : parent + "." + lower_case(key);
}

void add(Table& table, const std::string& name, const Entries::Entry& entry) {
  const auto [found, fresh] = table.try_emplace(name, entry);
  found->second.contradicted |= !fresh && found->second.words != entry.words;
}

void flatten(const YAML::Node& node, const std::string& name, int depth, Table& table, int& nodes) {
  if (++nodes > kMostNodes || depth > 32)
    throw InputError("it has over {} values, or is nested too deeply, for a calibration", kMostNodes);
  if (node.IsScalar()) table[name].words.push_back(node.Scalar());
  for (const auto& child : node) {
    node.IsMap() ? flatten(child.second, joined(name, child.first.Scalar()), depth + 1, table, nodes)
                 : flatten(child, name, depth + 1, table, nodes);
  }
}

/// OpenCV's YAML has a first line that is not valid, and needs no blank after a colon.
std::string as_valid_yaml(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    std::string line(take_line(text));
    std::ranges::replace(line, '\t', ' ');
    const std::size_t colon = line.find(':');
    if (colon != std::string::npos && line.find_first_of("#\"'") > colon) line.insert(colon + 1, 1, ' ');
    if (line.starts_with('%')) line.clear();
    valid += line + "\n";
  }
  return valid;
}

void read_yaml(std::string_view text, Table& table) {
  try {
    int nodes = 0;
    flatten(YAML::Load(as_valid_yaml(text)), "", 0, table, nodes);
  } catch (const YAML::Exception& error) {
    throw InputError("this is not valid YAML ({})", error.what());
  }
}

void flatten(const cv::FileNode& node, const std::string& name, Table& table) {
  if (node.isString()) table[name].words.push_back(node.string());
  if (node.isInt() || node.isReal()) table[name].words.push_back(fmt::format("{}", node.real()));
  if (!node.isMap() && !node.isSeq()) return;
  for (const cv::FileNode& child : node) flatten(child, node.isMap() ? joined(name, child.name()) : name, table);
}

void read_xml(std::string_view text, Table& table) {
  const std::size_t end = text.rfind("</opencv_storage>");
  if (std::ranges::count(text, '<') > kMostTags || end == std::string_view::npos) {
    throw InputError("this is no calibration in OpenCV's XML, or it is cut short");
  }
  std::string lines;
  for (const std::string_view line : split(text.substr(0, end), "\r\n")) lines.append(line).append("\n");
  try {
    const cv::FileStorage storage(lines + "</opencv_storage>\n",
                                  cv::FileStorage::READ | cv::FileStorage::MEMORY | cv::FileStorage::FORMAT_XML);
    flatten(storage.root(), "", table);
  } catch (const cv::Exception& error) {
    throw InputError("this is not valid XML for OpenCV ({})", error.func);
  }
}

void read_lines(std::string_view text, Table& table) {
  constexpr std::string_view kSeparators = " \t:=,;\"[]";
  std::string section;
  for (std::string_view line : split(text, "\r\n")) {
    const bool heading = line.substr(std::min(line.find_first_not_of(" \t\""), line.size())).starts_with('[');
    const std::string_view name = take_word(line, kSeparators);
    const std::vector<std::string_view> words = split(line, kSeparators);
    if (heading) {
      section = lower_case(name);
    } else {
      add(table, joined(section, name), {{words.begin(), words.end()}});
    }
  }
}

bool is_yaml(std::string_view text) {
  const std::string lower = lower_case(text);
  const auto holds = [&](const char* mark) { return lower.find(mark) != std::string::npos; };
  return text.starts_with('{') ||
         std::ranges::any_of(
             std::array{"%yaml", "data:", "intrinsics:", "camera.", "pinhole:", "distortion_model:", "matrix:"}, holds);
}

}  // namespace

Entries::Entries(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw InputError("a calibration must be UTF-8 text");
  text = without_byte_order_mark(text);
  const std::string_view trimmed = text.substr(std::min(text.find_first_not_of(kBlanks), text.size()));
  trimmed.starts_with('<') ? read_xml(trimmed, table_)
  : is_yaml(trimmed)       ? read_yaml(text, table_)
                           : read_lines(text, table_);
}

void Entries::merge(const Entries& other, const std::string& prefix) {
  for (const auto& [name, entry] : other.table_) add(table_, prefix + name, entry);
}

const Entries::Table::value_type* Entries::find(const std::string& prefix, std::string_view names) const {
  for (const std::string_view name : split(names)) {
    if (const auto found = table_.find(prefix + std::string(name)); found != table_.end()) return &*found;
  }
  return nullptr;
}

std::string Entries::word(const std::string& prefix, std::string_view names) const {
  const auto* found = find(prefix, names);
  return found == nullptr || found->second.words.empty() ? "" : lower_case(found->second.words[0]);
}

Numbers Entries::numbers(const std::string& prefix, std::string_view names, std::size_t count) const {
  const auto* found = find(prefix, names);
  if (found == nullptr) return {};
  const auto& [name, entry] = *found;
  if (entry.contradicted) throw InputError("{} is given twice, differently", name);
  Numbers numbers;
  for (const std::string& word : entry.words) {
    const std::optional<double> number = parse<double>(word);
    if (!number || !(std::abs(*number) < 1e9))
      throw InputError("{} holds '{}', which is not a usable number with a decimal point", name, word.substr(0, 40));
    numbers.push_back(*number);
  }
  if (count > 0 && numbers.size() != count)
    throw InputError("{} needs {} numbers, with decimal points, but has {}", name, count, numbers.size());
  return numbers;
}

Numbers Entries::required(const std::string& prefix, std::string_view names, std::size_t count) const {
  if (!has(prefix, names)) throw InputError("it lacks {}{}", prefix, take_word(names));
  return numbers(prefix, names, count);
}

double Entries::number(const std::string& prefix, std::string_view names, std::optional<double> fallback) const {
  return fallback && !has(prefix, names) ? *fallback : required(prefix, names, 1)[0];
}

}  // namespace terracut
