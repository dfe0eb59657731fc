#include <algorithm>

#include "las_container.hpp"
#include "point_table.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

constexpr std::size_t kDescriptorBytes = 192;
constexpr int kLowNoise = 7;
constexpr int kHighNoise = 18;

/// Where a field is in a point's record.
struct Slot {
  std::string name;
  std::size_t at;
  ValueType type;
  unsigned bits = 0;  ///< For part of a byte.
  unsigned shift = 0;
  double scale = 1;
  double offset = 0;

  unsigned mask() const { return (1U << bits) - 1; }

  double read(std::string_view points, std::size_t start) const {
    if (bits > 0) return (load<std::uint8_t>(points, start + at) >> shift) & mask();
    return load_value(type, points, start + at) * scale + offset;
  }

  void write(std::string& points, std::size_t start, double value) const {
    if (bits > 0)
      value = (load<std::uint8_t>(points, start + at) & ~(mask() << shift)) | static_cast<unsigned>(value) << shift;
    store_value(type, points, start + at, value);
  }
};

bool describes_extra_bytes(const LasRecord& record) { return record.user() == "LASF_Spec" && record.id() == 4; }

std::vector<Slot> standard_slots(const LasContainer& file) {
  std::vector<Slot> slots;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    slots.push_back({std::string(1, "xyz"[axis]), 4 * axis, ValueType::kInt32, 0, 0,
                     load<double>(file.header, las::kScales + 8 * axis),
                     load<double>(file.header, las::kOffsets + 8 * axis)});
  }
  const bool modern = file.point_format >= 6;
  const unsigned return_bits = modern ? 4 : 3;
  slots.push_back({"intensity", 12, ValueType::kUint16});
  slots.push_back({"return_number", 14, ValueType::kUint8, return_bits, 0});
  slots.push_back({"number_of_returns", 14, ValueType::kUint8, return_bits, return_bits});
  slots.push_back({"classification", modern ? 16U : 15U, ValueType::kUint8, modern ? 8U : 5U, 0});
  slots.push_back({"withheld", 15, ValueType::kUint8, 1, modern ? 2U : 7U});
  slots.push_back({"user_data", 17, ValueType::kUint8});
  slots.push_back({"point_source_id", modern ? 20U : 18U, ValueType::kUint16});
  constexpr std::size_t kColourAt[] = {0, 0, 20, 28, 0, 28, 0, 30, 30, 0, 30};
  if (std::size_t at = kColourAt[file.point_format]; at > 0) {
    for (const char* name : {"red", "green", "blue"})
      slots.push_back({name, std::exchange(at, at + 2), ValueType::kUint16});
    if (file.point_format == 8 || file.point_format == 10) slots.push_back({"near_infrared", at, ValueType::kUint16});
  }
  return slots;
}

/// Adds the single numbers among the extra bytes. Returns where the described ones end.
std::size_t add_extra_slots(const LasContainer& file, std::vector<Slot>& slots) {
  std::size_t at = las::kPointSizes[file.point_format];
  const auto record = std::ranges::find_if(file.records, describes_extra_bytes);
  if (record == file.records.end()) return at;
  for (std::string_view rest = record->payload(); rest.size() >= kDescriptorBytes;
       rest.remove_prefix(kDescriptorBytes)) {
    // Kind 0 is bytes of no stated type, 1 to 10 are numbers, and 11 to 30 are pairs and triples of them.
    const auto kind = load<std::uint8_t>(rest, 2);
    const auto options = load<std::uint8_t>(rest, 3);
    const auto type = static_cast<ValueType>((kind + 9) % 10);
    const std::size_t size = kind == 0 ? options : size_of(type) * ((kind + 9) / 10);
    if (kind >= 1 && kind <= 10 && at + size <= file.point_size) {
      const std::string_view name = rest.substr(4, 32);
      slots.push_back({std::string(name.substr(0, name.find('\0'))), at, type, 0, 0,
                       (options & 8U) != 0 ? load<double>(rest, 112) : 1,
                       (options & 16U) != 0 ? load<double>(rest, 136) : 0});
    }
    at += size;
  }
  return at;
}

std::string descriptor(std::string_view name, std::uint8_t kind, std::uint8_t options) {
  std::string bytes(kDescriptorBytes, '\0');
  store(bytes, 2, kind);
  store(bytes, 3, options);
  return bytes.replace(4, name.size(), name);
}

/// Widens every point by a field of extra bytes.
Slot add_field(LasContainer& file, const std::string& name, ValueType type) {
  std::vector<Slot> ignored;
  const std::size_t described = add_extra_slots(file, ignored);
  const std::size_t widened = file.point_size + size_of(type);
  if (described > file.point_size || file.point_size - described > UINT8_MAX || widened > UINT16_MAX) {
    throw InputError("the field '{}' cannot be added, since the extra bytes do not fit their description", name);
  }
  if (std::ranges::none_of(file.records, describes_extra_bytes))
    file.records.push_back(LasRecord::plain("LASF_Spec", 4, ""));
  LasRecord& record = *std::ranges::find_if(file.records, describes_extra_bytes);
  if (described < file.point_size) record.append(descriptor("extra_bytes", 0, file.point_size - described));
  record.append(descriptor(name, static_cast<std::uint8_t>(type) + 1, 0));

  std::string points(file.point_count * widened, '\0');
  for (std::size_t point = 0; point < file.point_count; ++point) {
    file.points.copy(&points[point * widened], file.point_size, point * file.point_size);
  }
  file.points = std::move(points);
  return {name, std::exchange(file.point_size, widened), type};
}

class LasTable : public PointTable {
 public:
  explicit LasTable(std::string bytes) : file_(LasContainer::parse(std::move(bytes))), slots_(standard_slots(file_)) {
    add_extra_slots(file_, slots_);
  }

  std::size_t size() const override { return file_.point_count; }

  std::string format() const override {
    return fmt::format("{} {:d}.{:d}, point format {}", file_.compressed ? "LAZ" : "LAS",
                       file_.header[las::kVersionMajor], file_.header[las::kVersionMinor], file_.point_format);
  }

  std::string caveat() const override { return file_.was_copc ? "COPC comes out as plain LAZ, without its index" : ""; }

  std::vector<Field> fields() const override {
    std::vector<Field> fields;
    for (const Slot& slot : slots_) {
      const bool scaled = slot.scale != 1 || slot.offset != 0;
      fields.push_back({slot.name, scaled ? -1 : slot.bits > 0 ? slot.mask() : whole_limit(slot.type)});
    }
    return fields;
  }

  std::vector<double> read(const std::string& field) const override {
    const auto slot = std::ranges::find(slots_, field, &Slot::name);
    require(slot != slots_.end(), "there is no field '{}'", field);
    std::vector<double> values(size());
    for (std::size_t point = 0; point < values.size(); ++point)
      values[point] = slot->read(file_.points, point * file_.point_size);
    return values;
  }

  std::vector<std::uint8_t> left_out() const override {
    const std::vector<double> codes = read("classification");
    const std::vector<double> withheld = read("withheld");
    std::vector<std::uint8_t> marked(size());
    for (std::size_t point = 0; point < marked.size(); ++point) {
      marked[point] = withheld[point] != 0 || codes[point] == kLowNoise || codes[point] == kHighNoise;
    }
    return marked;
  }

  void write(std::ostream& out, std::span<const FieldUpdate> updates) const override {
    LasContainer copy = file_;
    for (const auto& [name, type_if_new, values] : updates) {
      const auto found = std::ranges::find(slots_, name, &Slot::name);
      const Slot slot = found != slots_.end() ? *found : add_field(copy, name, type_if_new);
      for (std::size_t point = 0; point < values.size(); ++point) {
        if (!std::isnan(values[point])) slot.write(copy.points, point * copy.point_size, values[point]);
      }
    }
    copy.write(out);
  }

 private:
  LasContainer file_;
  std::vector<Slot> slots_;
};

}  // namespace

std::unique_ptr<PointTable> parse_las(std::string bytes) { return std::make_unique<LasTable>(std::move(bytes)); }

}  // namespace terracut
