#include <algorithm>

#include "ply_header.hpp"
#include "point_table.hpp"
#include "terracut/io/cloud_file.hpp"
#include "text.hpp"

namespace terracut {
namespace {

using Element = PlyHeader::Element;
using Property = PlyHeader::Property;

/// Walks the values of a PLY body, in any of its encodings.
struct Cursor {
  PlyHeader::Encoding encoding;
  std::string_view rest;

  /// The next value's bytes or text.
  std::string_view take(ValueType type) {
    const bool text = encoding == PlyHeader::kAscii;
    const std::size_t size = text ? 1 : size_of(type);
    const std::string_view value = text ? take_word(rest) : rest.substr(0, size);
    if (value.size() < size) throw InputError("the file is cut short: it holds less than its header says");
    if (!text) rest.remove_prefix(size);
    return value;
  }

  double read(ValueType type) {
    const std::string_view value = take(type);
    if (encoding == PlyHeader::kLittleEndian) return load_value(type, value, 0);
    if (encoding == PlyHeader::kBigEndian) return load_value(type, std::string(value.rbegin(), value.rend()), 0);
    const std::optional<double> number = parse<double>(value);
    if (!number) throw InputError("'{}' is not a number", value.substr(0, 40));
    return *number;
  }

  std::size_t length_of(const Property& property) {
    const double length = property.count_type ? read(*property.count_type) : 1;
    if (!(length >= 0 && length <= static_cast<double>(rest.size()) + 1))
      throw InputError("a list claims {} values", length);
    return static_cast<std::size_t>(length);
  }

  void skip(const Property& property) {
    for (std::size_t left = length_of(property); left > 0; --left) take(property.type);
  }

  /// A row with a value too few or too many would shift every value after it.
  void end_row(const char* start) const {
    if (encoding != PlyHeader::kAscii) return;
    std::string_view row(start, rest.data());
    row.remove_prefix(std::min(row.find_first_not_of(kBlanks), row.size()));
    const std::size_t next = rest.find_first_not_of(" \t");
    if (row.find_first_of("\r\n") != std::string_view::npos ||
        (next != std::string_view::npos && rest[next] != '\r' && rest[next] != '\n')) {
      throw InputError("the row that starts '{}' does not have the values that the header lists",
                       row.substr(0, std::min<std::size_t>(40, row.find_first_of("\r\n"))));
    }
  }
};

void append_value(PlyHeader::Encoding encoding, ValueType type, double value, std::string& out) {
  if (encoding == PlyHeader::kAscii) {
    with_type(type,
              [&](auto zero) { fmt::format_to(std::back_inserter(out), "{}", +static_cast<decltype(zero)>(value)); });
    return;
  }
  const std::size_t at = out.size();
  out.append(size_of(type), '\0');
  store_value(type, out, at, value);
  if (encoding == PlyHeader::kBigEndian) std::reverse(out.begin() + at, out.end());
}

/// Of one row, or 0 if rows differ in size.
std::size_t row_size(PlyHeader::Encoding encoding, std::span<const Property> properties) {
  std::size_t size = 0;
  for (const Property& property : properties) {
    if (encoding == PlyHeader::kAscii || property.count_type) return 0;
    size += size_of(property.type);
  }
  return size;
}

class PlyTable : public PointTable {
 public:
  explicit PlyTable(std::string bytes) : bytes_(std::move(bytes)), header_(PlyHeader::parse(bytes_)) {
    Cursor cursor = cursor_at(header_.size);
    for (const Element& element : header_.elements) {
      const std::size_t start = bytes_.size() - cursor.rest.size();
      if (element.name == "vertex") vertices_ = {&element, start};
      if (element.name == "face") faces_ = {&element, start};
      skip_rows(element, cursor);
    }
    if (vertices_.element == nullptr || vertices_.element->properties.empty()) {
      throw InputError("the PLY file has no vertex element");
    }
    if (header_.encoding == PlyHeader::kAscii && parse<double>(take_word(cursor.rest))) {
      throw InputError("the file has more rows than its header says");
    }
  }

  std::size_t size() const override { return vertices_.element->count; }

  std::string format() const override {
    return std::array{"PLY, text", "PLY, binary", "PLY, big-endian binary"}[header_.encoding];
  }

  std::vector<Field> fields() const override {
    std::vector<Field> fields;
    for (const Property& property : properties()) {
      if (!property.count_type) fields.push_back({property.name, whole_limit(property.type)});
    }
    return fields;
  }

  std::vector<double> read(const std::string& field) const override {
    const Property* wanted = find(field);
    require(wanted != nullptr, "there is no field '{}'", field);
    std::vector<double> values(size());
    if (const std::size_t stride = row_size(header_.encoding, properties()); stride > 0) {
      const std::size_t first = vertices_.start + row_size(header_.encoding, {properties().data(), wanted});
      for (std::size_t row = 0; row < values.size(); ++row)
        values[row] = cursor_at(first + row * stride).read(wanted->type);
      return values;
    }
    Cursor cursor = cursor_at(vertices_.start);
    for (double& value : values) {
      for (const Property& property : properties()) {
        &property == wanted ? void(value = cursor.read(property.type)) : cursor.skip(property);
      }
    }
    return values;
  }

  /// Polygons become fans.
  std::vector<Triangle> triangles() const override {
    std::vector<Triangle> triangles;
    if (faces_.element == nullptr || faces_.element->properties.empty()) return triangles;
    Cursor cursor = cursor_at(faces_.start);
    for (std::size_t face = 0; face < faces_.element->count; ++face) {
      for (const Property& property : faces_.element->properties) {
        if (!property.count_type || !lower_case(property.name).starts_with("vertex_ind")) {
          cursor.skip(property);
          continue;
        }
        Triangle corners{};
        for (std::size_t corner = 0, count = cursor.length_of(property); corner < count; ++corner) {
          const double vertex = cursor.read(property.type);
          if (!(vertex >= 0 && vertex < static_cast<double>(size()))) {
            throw InputError("face {} names vertex {}, but there are {}", face, vertex, size());
          }
          corners = {corner == 0 ? static_cast<int>(vertex) : corners[0], corners[2], static_cast<int>(vertex)};
          if (corner >= 2) triangles.push_back(corners);
        }
      }
    }
    return triangles;
  }

  void write(std::ostream& out, std::span<const FieldUpdate> updates) const override {
    std::vector<const FieldUpdate*> of_property(properties().size());
    std::vector<const FieldUpdate*> added;
    std::string copy = bytes_.substr(0, vertices_.element->header_end);
    for (const FieldUpdate& update : updates) {
      if (const Property* property = find(update.name)) {
        of_property[property - properties().data()] = &update;
        continue;
      }
      require(update.name.find(' ') == std::string::npos, "a PLY field cannot be called '{}'", update.name);
      copy += fmt::format("property {} {}{}", ply_type_name(update.type_if_new), update.name, header_.newline);
      added.push_back(&update);
    }

    const char* copied = bytes_.data() + vertices_.element->header_end;
    const auto copy_until = [&](const char* end) { copy.append(std::exchange(copied, end), end); };
    Cursor cursor = cursor_at(vertices_.start);
    for (std::size_t row = 0; row < size(); ++row) {
      for (std::size_t index = 0; index < of_property.size(); ++index) {
        const Property& property = properties()[index];
        if (of_property[index] == nullptr || std::isnan(of_property[index]->values[row])) {
          cursor.skip(property);
          continue;
        }
        copy_until(cursor.take(property.type).data());
        append_value(header_.encoding, property.type, of_property[index]->values[row], copy);
        copied = cursor.rest.data();
      }
      for (const FieldUpdate* update : added) {
        copy_until(cursor.rest.data());
        if (header_.encoding == PlyHeader::kAscii) copy += ' ';
        append_value(header_.encoding, update->type_if_new, std::isnan(update->values[row]) ? 0 : update->values[row],
                     copy);
      }
    }
    copy_until(bytes_.data() + bytes_.size());
    out << copy;
  }

 private:
  struct Section {
    const Element* element = nullptr;
    std::size_t start = 0;
  };

  const std::vector<Property>& properties() const { return vertices_.element->properties; }
  Cursor cursor_at(std::size_t at) const { return {header_.encoding, std::string_view(bytes_).substr(at)}; }

  const Property* find(const std::string& name) const {
    const auto found = std::ranges::find_if(
        properties(), [&](const Property& property) { return property.name == name && !property.count_type; });
    return found == properties().end() ? nullptr : &*found;
  }

  void skip_rows(const Element& element, Cursor& cursor) const {
    if (element.properties.empty()) return;
    const std::size_t stride = row_size(header_.encoding, element.properties);
    if (element.count > cursor.rest.size() / std::max<std::size_t>(stride, 1)) {
      throw InputError("the file is cut short: its header claims {} of '{}'", element.count, element.name);
    }
    cursor.rest.remove_prefix(element.count * stride);
    for (std::size_t row = 0; stride == 0 && row < element.count; ++row) {
      const char* start = cursor.rest.data();
      for (const Property& property : element.properties) cursor.skip(property);
      cursor.end_row(start);
    }
  }

  std::string bytes_;
  PlyHeader header_;
  Section vertices_, faces_;
};

}  // namespace

std::unique_ptr<PointTable> parse_ply(std::string bytes) { return std::make_unique<PlyTable>(std::move(bytes)); }

std::string encode_ply(std::span<const PlyColumn> columns, std::span<const Triangle> triangles) {
  const std::size_t rows = columns.empty() ? 0 : columns[0].values.size();
  std::string bytes = fmt::format("ply\nformat binary_little_endian 1.0\nelement vertex {}\n", rows);
  std::vector<ValueType> types;
  for (const PlyColumn& column : columns) {
    require(column.values.size() == rows, "the columns of a PLY differ in length");
    types.push_back(ply_type(column.type));
    bytes += fmt::format("property {} {}\n", column.type, column.name);
  }
  if (!triangles.empty())
    bytes += fmt::format("element face {}\nproperty list uchar int vertex_indices\n", triangles.size());
  bytes += "end_header\n";
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < types.size(); ++column) {
      append_value(PlyHeader::kLittleEndian, types[column], columns[column].values[row], bytes);
    }
  }
  for (const Triangle& triangle : triangles) {
    bytes += '\3';
    for (const int vertex : triangle) append_value(PlyHeader::kLittleEndian, ValueType::kInt32, vertex, bytes);
  }
  return bytes;
}

std::vector<PlyColumn> position_columns(std::span<const Position> positions, const std::string& type) {
  std::vector<PlyColumn> columns = {{"x", type, {}}, {"y", type, {}}, {"z", type, {}}};
  for (const Position& position : positions) {
    for (int axis = 0; axis < 3; ++axis) columns[axis].values.push_back(position[axis]);
  }
  return columns;
}

}  // namespace terracut
