#include "cloud/pcd/pcd_header.hpp"

#include <map>

#include "cloud/text/cells.hpp"
#include "files/text.hpp"
#include "terracut/io/files.hpp"

namespace terracut {
namespace {

using Words = std::vector<std::string_view>;

/// The TYPE and SIZE of each ValueType.
constexpr std::string_view kTypes[] = {"u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"};
/// Descriptors such as SHOT have over a thousand values in one field.
constexpr std::size_t kMaxValues = 65'536;

std::size_t whole_number(const Words& words, std::size_t at, std::string_view keyword) {
  const std::optional<std::size_t> number = at < words.size() ? parse<std::size_t>(words[at]) : std::nullopt;
  if (!number) throw InputError("the PCD header's {} lacks a whole number", keyword);
  return *number;
}

std::vector<PcdHeader::Field> fields_in(std::map<std::string, Words>& entries) {
  const Words& names = entries[entries.contains("columns") ? "columns" : "fields"];
  if (names.empty() || names.size() > kMaxFields)
    throw InputError("the PCD header must list 1 to {} FIELDS", kMaxFields);
  if (entries["size"].size() != names.size() || entries["type"].size() != names.size()) {
    throw InputError("the PCD header needs a SIZE and a TYPE for each of its {} fields", names.size());
  }
  std::vector<PcdHeader::Field> fields;
  std::size_t values = 0;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const std::string kind = lower_case(entries["type"][at]) + std::string(entries["size"][at]);
    const auto type = std::ranges::find(kTypes, kind) - std::begin(kTypes);
    if (type == std::ssize(kTypes)) throw InputError("PCD has no type '{}'", kind);
    const std::size_t count = entries.contains("count") ? whole_number(entries["count"], at, "COUNT") : 1;
    // A count of 0 is valid: ROS writes one for padding between fields that have none.
    values += count;
    if (count > kMaxValues || values > kMaxValues) throw InputError("a PCD point may have {} values", kMaxValues);
    fields.push_back({std::string(names[at]), static_cast<ValueType>(type), count});
  }
  if (values == 0) throw InputError("the PCD header's COUNT gives a point no values");
  return fields;
}

}  // namespace

PcdHeader PcdHeader::parse(std::string_view bytes) {
  PcdHeader header;
  std::map<std::string, Words> entries;
  std::string_view rest = without_byte_order_mark(bytes.substr(0, kMaxHeaderBytes));
  for (; !entries.contains("data"); ++header.lines) {
    if (rest.empty()) throw InputError("this is not a PCD file: it has no DATA line in its first megabyte");
    std::string_view line = take_line(rest);
    const std::string keyword = lower_case(take_word(line));
    entries[keyword] = split(line);
  }
  header.text = {bytes.begin(), rest.begin()};
  header.fields = fields_in(entries);
  header.points = entries.contains("points")
                      ? whole_number(entries["points"], 0, "POINTS")
                      : whole_number(entries["width"], 0, "WIDTH") * whole_number(entries["height"], 0, "HEIGHT");
  constexpr std::string_view kEncodings[] = {"ascii", "binary", "binary_compressed"};
  const auto* encoding = std::ranges::find(kEncodings, entries["data"].empty() ? "" : lower_case(entries["data"][0]));
  if (encoding == std::end(kEncodings)) throw InputError("the PCD header names an unknown kind of DATA");
  header.encoding = static_cast<Encoding>(encoding - std::begin(kEncodings));
  return header;
}

std::string PcdHeader::with_fields(std::span<const Field> added) const {
  std::string result;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_line(rest);
    std::string_view words = without_byte_order_mark(line);
    const std::string keyword = lower_case(take_word(words));
    result += line;
    for (const Field& field : added) {
      const std::string_view type = kTypes[static_cast<std::size_t>(field.type)];
      if (keyword == "fields" || keyword == "columns") result.append(" ").append(field.name);
      if (keyword == "size") result += {' ', type[1]};
      if (keyword == "type") result += {' ', static_cast<char>(std::toupper(type[0]))};
      if (keyword == "count") result += " 1";
    }
    result.append(line.end(), rest.begin());
  }
  return result;
}

}  // namespace terracut
