#include <algorithm>

#include "cloud/ply/ply_header.hpp"
#include "cloud/records.hpp"
#include "files/text.hpp"
#include "terracut/io/files.hpp"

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
    std::string_view row(start, rest.begin());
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
    with_type(type, [&](auto zero) { out += fmt::format("{}", +static_cast<decltype(zero)>(value)); });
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
  explicit PlyTable(std::string_view bytes) : bytes_(bytes), header_(PlyHeader::parse(bytes_)) {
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
    if (header_.encoding != PlyHeader::kLittleEndian || row_size(header_.encoding, properties()) == 0) return;
    for (const Property& property : properties()) layout_.add(property.name, property.type);
  }

  std::size_t size() const override { return vertices_.element->count; }

  std::string format() const override {
    return std::array{"PLY, text", "PLY, binary", "PLY, big-endian binary"}[header_.encoding];
  }

  std::vector<Field> fields() const override {
    std::vector<Field> fields;
    for (const Property& property : properties()) {
      if (!property.count_type)
        fields.push_back({property.name, whole_limit(property.type), is_floating(property.type)});
    }
    return fields;
  }

  void read(std::span<const std::string> fields, const BatchVisitor& visit) const override {
    if (layout_.row_size > 0) return layout_.read_all(plain_rows(), fields, visit);
    std::vector<std::size_t> wanted;
    for (const std::string& field : fields) {
      require(find(field) != nullptr, "there is no field '{}'", field);
      wanted.push_back(find(field) - properties().data());
    }
    Cursor cursor = cursor_at(vertices_.start);
    std::vector<double> row(properties().size());
    for (std::size_t first = 0; first < size(); first += kBatchRows) {
      Batch batch{first, std::min(kBatchRows, size() - first), std::vector<std::vector<double>>(wanted.size())};
      for (std::size_t left = batch.rows; left > 0; --left) {
        for (std::size_t index = 0; index < row.size(); ++index) {
          const Property& property = properties()[index];
          if (std::ranges::count(wanted, index) > 0) {
            row[index] = cursor.read(property.type);
          } else {
            cursor.skip(property);
          }
        }
        for (std::size_t at = 0; at < wanted.size(); ++at) batch.columns[at].push_back(row[wanted[at]]);
      }
      if (!visit(batch)) return;
    }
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
    const std::size_t declared = vertices_.element->header_end;
    out << bytes_.substr(0, declared);
    for (const FieldUpdate& update : updates) {
      if (find(update.name) == nullptr)
        out << "property " << ply_type_name(update.type_if_new) << ' ' << update.name << header_.newline;
    }
    out << bytes_.substr(declared, vertices_.start - declared);
    if (layout_.row_size == 0) return write_any_rows(out, updates);
    layout_.update_all(plain_rows(), updates, out);
    out << bytes_.substr(vertices_.start + plain_rows().size());
  }

 private:
  struct Section {
    const Element* element = nullptr;
    std::size_t start = 0;
  };

  const std::vector<Property>& properties() const { return vertices_.element->properties; }
  Cursor cursor_at(std::size_t at) const { return {header_.encoding, bytes_.substr(at)}; }

  const Property* find(const std::string& name) const {
    const auto found = std::ranges::find_if(
        properties(), [&](const Property& property) { return property.name == name && !property.count_type; });
    return found == properties().end() ? nullptr : &*found;
  }

  std::string_view plain_rows() const { return bytes_.substr(vertices_.start, size() * layout_.row_size); }

  /// And all that follows them.
  void write_any_rows(std::ostream& out, std::span<const FieldUpdate> updates) const {
    struct Change {
      std::string_view old;
      ValueType type;
      double value;
    };
    std::string copy;
    const char* copied = bytes_.data() + vertices_.start;
    std::vector<const Property*> targets;
    for (const FieldUpdate& update : updates) targets.push_back(find(update.name));
    std::vector<Cursor> starts(properties().size());
    std::vector<Change> changes;
    Cursor cursor = cursor_at(vertices_.start);
    for (std::size_t row = 0; row < size() && out; ++row) {
      for (std::size_t index = 0; index < starts.size(); ++index) {
        starts[index] = cursor;
        cursor.skip(properties()[index]);
      }
      for (std::size_t at = 0; at < updates.size(); ++at) {
        if (targets[at] == nullptr) {
          const double value = updates[at].value(row, NAN);
          changes.push_back({cursor.rest.substr(0, 0), updates[at].type_if_new, std::isnan(value) ? 0 : value});
          continue;
        }
        Cursor start = starts[targets[at] - properties().data()];
        const double value = updates[at].value(row, Cursor(start).read(targets[at]->type));
        if (!std::isnan(value)) changes.push_back({start.take(targets[at]->type), targets[at]->type, value});
      }
      std::ranges::stable_sort(changes, {}, [](const Change& change) { return change.old.data(); });
      for (const auto& [old, type, value] : changes) {
        copy.append(std::exchange(copied, old.end()), old.begin());
        if (old.empty() && header_.encoding == PlyHeader::kAscii) copy += ' ';
        append_value(header_.encoding, type, value, copy);
      }
      changes.clear();
      if (row % kBatchRows == 0) out << std::exchange(copy, {});
    }
    out << copy << std::string_view(copied, bytes_.end());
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

  std::string_view bytes_;
  PlyHeader header_;
  RecordLayout layout_;  ///< Empty unless the rows are little endian and of one size.
  Section vertices_, faces_;
};

}  // namespace

std::unique_ptr<PointTable> parse_ply(std::string_view bytes) { return std::make_unique<PlyTable>(bytes); }

}  // namespace terracut
