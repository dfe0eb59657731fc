#include "cloud/ply/ply_header.hpp"

#include <array>

#include "cloud/point_table.hpp"
#include "files/text.hpp"
#include "terracut/io/files.hpp"

namespace terracut {
namespace {

/// In the order of ValueType.
constexpr std::array<std::array<std::string_view, 2>, 10> kTypeNames = {{{"uchar", "uint8"},
                                                                         {"char", "int8"},
                                                                         {"ushort", "uint16"},
                                                                         {"short", "int16"},
                                                                         {"uint", "uint32"},
                                                                         {"int", "int32"},
                                                                         {"uint64", "ulong"},
                                                                         {"int64", "long"},
                                                                         {"float", "float32"},
                                                                         {"double", "float64"}}};
constexpr std::array<std::string_view, 3> kEncodingNames = {"ascii", "binary_little_endian", "binary_big_endian"};

using Words = std::vector<std::string_view>;

PlyHeader::Encoding encoding_of(const Words& words) {
  const auto* found = std::ranges::find(kEncodingNames, words.size() > 1 ? lower_case(words[1]) : "");
  if (found == kEncodingNames.end()) throw InputError("the PLY header names an unknown format");
  return static_cast<PlyHeader::Encoding>(found - kEncodingNames.begin());
}

PlyHeader::Element element_of(const Words& words) {
  const std::optional<std::size_t> count = words.size() == 3 ? parse<std::size_t>(words[2]) : std::nullopt;
  if (!count) throw InputError("an element in the PLY header needs a name and a count");
  return {lower_case(words[1]), *count};
}

PlyHeader::Property property_of(const Words& words) {
  if (words.size() == 3) return {std::string(words[2]), ply_type(words[1]), std::nullopt};
  if (words.size() == 5 && lower_case(words[1]) == "list") {
    return {std::string(words[4]), ply_type(words[3]), ply_type(words[2])};
  }
  throw InputError("a property in the PLY header needs a type and a name");
}

}  // namespace

ValueType ply_type(std::string_view name) {
  for (std::size_t type = 0; type < kTypeNames.size(); ++type) {
    if (std::ranges::count(kTypeNames[type], lower_case(name)) > 0) return static_cast<ValueType>(type);
  }
  throw InputError("PLY has no type '{}'", name);
}

std::string_view ply_type_name(ValueType type) { return kTypeNames[static_cast<std::size_t>(type)][0]; }

PlyHeader PlyHeader::parse(std::string_view bytes) {
  bytes = bytes.substr(0, kMaxHeaderBytes);
  PlyHeader header;
  const std::size_t first_break = std::min(bytes.find_first_of("\r\n"), bytes.size());
  header.newline = bytes.substr(first_break).starts_with("\r\n") ? "\r\n"
                   : bytes.substr(first_break).starts_with('\r') ? "\r"
                                                                 : "\n";
  std::optional<Encoding> encoding;
  for (std::string keyword; keyword != "end_header";) {
    const std::size_t line_end = bytes.find(header.newline.back(), header.size);
    if (line_end == std::string_view::npos) throw InputError("the PLY header has no end_header in its first megabyte");
    const Words words = split(bytes.substr(header.size, line_end - header.size));
    header.size = line_end + 1;
    keyword = words.empty() ? "" : lower_case(words[0]);
    if (keyword == "format") encoding = encoding_of(words);
    if (keyword == "element") header.elements.push_back(element_of(words));
    if (keyword == "property") {
      if (header.elements.empty() || header.elements.back().properties.size() == kMaxFields) {
        throw InputError("the PLY header has a property outside any element, or over {} in one", kMaxFields);
      }
      header.elements.back().properties.push_back(property_of(words));
      header.elements.back().header_end = header.size;
    }
  }
  if (!encoding) throw InputError("the PLY header has no format line");
  header.encoding = *encoding;
  return header;
}

}  // namespace terracut
