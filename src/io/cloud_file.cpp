#include "terracut/io/cloud_file.hpp"

#include <algorithm>
#include <array>

#include "point_table.hpp"
#include "text.hpp"

namespace terracut {
namespace {

constexpr std::array<std::string_view, 4> kLabelNames = {"label", "classification", "class", "labels"};

/// With the attributes, these are the fields of LAS that are not the user's to fill.
constexpr std::array<std::string_view, 15> kOtherMeasurements = {"x",
                                                                 "y",
                                                                 "z",
                                                                 "gps_time",
                                                                 "nir",
                                                                 "scan_angle",
                                                                 "scan_angle_rank",
                                                                 "scan_direction_flag",
                                                                 "edge_of_flight_line",
                                                                 "scanner_channel",
                                                                 "classification_flags",
                                                                 "synthetic",
                                                                 "key_point",
                                                                 "withheld",
                                                                 "overlap"};

/// Letter case, separators and CloudCompare's prefix make no difference to what a field means.
std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name);
  if (plain.starts_with("scalar_")) plain.erase(0, 7);
  std::erase_if(plain, [](char letter) { return letter == '_' || letter == ' '; });
  return plain;
}

std::string find_field(const PointTable& table, std::string_view name) {
  const std::vector<PointTable::Field> fields = table.fields();
  auto found = std::ranges::find(fields, name, &PointTable::Field::name);
  if (found == fields.end()) {
    found = std::ranges::find_if(fields, [&](const auto& field) { return plain_name(field.name) == plain_name(name); });
  }
  return found == fields.end() ? "" : found->name;
}

bool is_colour(std::string_view name) { return name == "red" || name == "green" || name == "blue"; }

/// Files hold colour from 0 to 1, to 255 or to 65535, whatever its type, so only its values can tell.
void scale_colours(std::vector<Attribute>& attributes) {
  float brightest = 0;
  for (const Attribute& attribute : attributes) {
    if (is_colour(attribute.name)) brightest = std::max(brightest, std::ranges::max(attribute.values));
  }
  const float gain = brightest <= 1 ? 255 : brightest <= 255 ? 1 : 1 / 257.0F;
  for (Attribute& attribute : attributes) {
    if (!is_colour(attribute.name)) continue;
    for (float& value : attribute.values) value *= gain;
  }
}

}  // namespace

bool is_cloud_file(const Path& path) {
  const std::string extension = extension_of(path);
  return extension == ".ply" || extension == ".las" || extension == ".laz";
}

CloudFile::CloudFile(Path path) : path_(std::move(path)) {
  table_ = about_file(path_, [&] {
    const std::string start = read_file(path_, 16);
    if (start.starts_with("LASF")) return parse_las(read_file(path_));
    std::string_view text = without_byte_order_mark(start);
    if (lower_case(take_word(text)) == "ply") return parse_ply(read_file(path_));
    throw InputError("{}", start.empty() ? "the file is empty" : "this is not a PLY, LAS or LAZ file");
  });
}

CloudFile::CloudFile(CloudFile&&) noexcept = default;
CloudFile::~CloudFile() = default;

std::size_t CloudFile::size() const { return table_->size(); }
std::string CloudFile::format() const { return table_->format(); }
std::string CloudFile::caveat() const { return table_->caveat(); }

std::vector<std::string> CloudFile::fields() const {
  std::vector<std::string> names;
  for (const PointTable::Field& field : table_->fields()) names.push_back(field.name);
  return names;
}

Cloud CloudFile::cloud() const {
  return about_file(path_, [&] {
    Cloud cloud{std::vector<Position>(size()), table_->triangles(), {}, table_->left_out()};
    for (int axis = 0; axis < 3; ++axis) {
      const std::string field = find_field(*table_, std::string(1, "xyz"[axis]));
      if (field.empty()) throw InputError("the points have no {} coordinate", "xyz"[axis]);
      const std::vector<double> values = table_->read(field);
      for (std::size_t point = 0; point < values.size(); ++point) cloud.positions[point][axis] = values[point];
    }
    for (const std::string_view name : kAttributeNames) {
      const std::string field = find_field(*table_, name);
      if (field.empty() || size() == 0) continue;
      const std::vector<double> values = table_->read(field);
      cloud.attributes.push_back({std::string(name), {values.begin(), values.end()}});
    }
    scale_colours(cloud.attributes);
    return cloud;
  });
}

std::string CloudFile::find_label_field(std::string_view wanted) const {
  std::string field = find_field(*table_, wanted);
  if (!wanted.empty() && std::ranges::count(kLabelNames, plain_name(wanted)) == 0) return field;
  for (const std::string_view name : kLabelNames) field = field.empty() ? find_field(*table_, name) : field;
  return field;
}

std::vector<Code> CloudFile::codes(const std::string& field) const {
  return about_file(path_, [&] {
    std::vector<Code> codes;
    codes.reserve(size());
    for (const double value : table_->read(field)) {
      if (value >= 0 && (value != std::floor(value) || value > std::numeric_limits<Code>::max())) {
        throw InputError("the field '{}' holds {}, which is no class code", field, value);
      }
      codes.push_back(value >= 0 ? static_cast<Code>(value) : kNoCode);
    }
    return codes;
  });
}

void CloudFile::check_room(const std::string& field, Code highest) const {
  const auto names_it = [&](std::string_view name) { return plain_name(name) == plain_name(field); };
  if (std::ranges::any_of(kAttributeNames, names_it) || std::ranges::any_of(kOtherMeasurements, names_it)) {
    throw InputError("{}: '{}' is a measurement, so it cannot take labels: name another field with --label-field",
                     path_.string(), field);
  }
  for (const PointTable::Field& other : table_->fields()) {
    if (other.name != field || highest <= other.whole_limit) continue;
    throw InputError("{}: the field '{}' of {} cannot hold the model's code {}: name another with --label-field",
                     path_.string(), field, format(), highest);
  }
}

void CloudFile::write(const Path& path, const std::string& field, std::span<const Code> codes,
                      std::span<const float> confidence) const {
  require(codes.size() == size() && (confidence.empty() || confidence.size() == size()), "{} codes for {} points",
          codes.size(), size());
  require(!field.empty() && field.size() <= 32 && field.find_first_of("\t\r\n") == std::string::npos,
          "a field cannot be called '{}'", field);
  const Code highest = codes.empty() ? 0 : std::ranges::max(codes);
  check_room(field, highest);
  std::vector<FieldUpdate> updates = {{field, highest < 256 ? ValueType::kUint8 : ValueType::kInt32, {}}};
  updates[0].values.reserve(size());
  for (const Code code : codes) updates[0].values.push_back(code == kNoCode ? NAN : static_cast<double>(code));
  if (!confidence.empty()) {
    // Scanners write a confidence of their own, which must survive.
    const bool taken = !find_field(*table_, "confidence").empty();
    updates.push_back(
        {taken ? "label_confidence" : "confidence", ValueType::kFloat, {confidence.begin(), confidence.end()}});
  }
  AtomicFile file(path);
  about_file(path_, [&] { table_->write(file.stream(), updates); });
  file.commit();
}

}  // namespace terracut
