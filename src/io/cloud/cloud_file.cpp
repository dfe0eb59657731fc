#include "terracut/io/cloud_file.hpp"

#include <fmt/ranges.h>

#include "cloud/cloud_parts.hpp"
#include "cloud/field_names.hpp"
#include "files/mapped_file.hpp"
#include "files/text.hpp"

namespace terracut {
namespace {

bool has_extension(const Path& path, std::string_view extensions) {
  return std::ranges::count(split(extensions), extension_of(path)) > 0;
}

/// It goes into headers as it is, and a spreadsheet must not take it for a formula.
bool can_name_a_field(std::string_view name) {
  const auto plain = [](unsigned char letter) {
    return letter > 127 || std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
  };
  return !name.empty() && name.size() <= 32 && name[0] != '-' && std::ranges::all_of(name, plain);
}

}  // namespace

bool is_cloud_file(const Path& path) {
  if (has_extension(path, ".las .laz .ply .pcd .xyz .xyzn .xyzrgb .pts .bin")) return true;
  // KITTI's sequences have a table of poses beside their sweeps.
  if (!has_extension(path, ".txt .csv .tsv .asc") || path.filename() == "poses.txt") return false;
  try {
    const std::string start = read_file(path, 1 << 16);
    return starts_like_text_cloud(start) || start.find('\0') != std::string::npos;
  } catch (const InputError&) {
    return true;  // Opening it will say what is wrong.
  }
}

Path label_file_of(const Path& cloud) {
  if (extension_of(cloud) != ".bin") return {};
  const Path folder = cloud.parent_path();
  return (folder.filename() == "velodyne" ? folder.parent_path() / "labels" : folder) /
         cloud.filename().replace_extension(".label");
}

struct CloudFile::Source {
  Path path;
  MappedFile file;
  std::optional<MappedFile> labels;
  std::unique_ptr<PointTable> table;

  explicit Source(const Path& name) : path(name), file(name), table(about_file(name, [&] { return parse(); })) {
    file.release();
  }

  std::unique_ptr<PointTable> parse() {
    const std::string_view bytes = file.bytes();
    if (bytes.empty()) throw InputError("the file is empty");
    if (bytes.starts_with("LASF")) return parse_las(bytes);
    std::string_view start = without_byte_order_mark(bytes.substr(0, 16));
    if (lower_case(take_word(start)) == "ply") return parse_ply(bytes);
    if (has_extension(path, ".pcd")) return parse_pcd(bytes);
    if (has_extension(path, ".xyz .xyzn .xyzrgb .pts .txt .csv .tsv .asc"))
      return parse_text_cloud(bytes, has_extension(path, ".pts"));
    if (!has_extension(path, ".bin")) throw InputError("its contents are not those of a cloud ({})", kCloudFormats);
    if (has_extension(path.stem(), ".pcd"))
      throw InputError("nuScenes sweeps have five numbers a point, and are not read: convert it to PCD or PLY");
    for (const Path& beside :
         {label_file_of(std::filesystem::absolute(path).lexically_normal()), Path(path).replace_extension(".label")}) {
      if (!labels && std::filesystem::exists(beside)) labels.emplace(beside);
    }
    return parse_kitti_sweep(bytes, labels ? labels->bytes() : "");
  }
};

CloudFile::CloudFile(const Path& path) : source_(std::make_unique<Source>(path)) {}
CloudFile::CloudFile(CloudFile&&) noexcept = default;
CloudFile::~CloudFile() = default;

std::size_t CloudFile::size() const { return source_->table->size(); }
std::string CloudFile::format() const { return source_->table->format(); }
std::vector<std::string> CloudFile::caveats() const { return source_->table->caveats(); }
std::string CloudFile::caveat() const { return fmt::format("{}", fmt::join(caveats(), "; ")); }
Crs CloudFile::crs() const { return source_->table->crs(); }
std::optional<Bounds> CloudFile::stated_bounds() const { return source_->table->stated_bounds(); }

std::vector<std::string> CloudFile::fields() const {
  std::vector<std::string> names;
  for (const PointTable::Field& field : source_->table->fields()) names.push_back(field.name);
  return names;
}

Units CloudFile::units(const std::optional<Units>& stated) const {
  if (stated) return *stated;
  const Crs own = crs();
  return about_file(source_->path, [&] {
    if (size() > 0 && (own.geographic || (!own.horizontal_m && looks_like_degrees(*source_->table)))) {
      throw InputError(
          "its x and y are in degrees: reproject it to metres, as with pdal translate -f reprojection. If they are "
          "not, give --units");
    }
    if (!own.unknown.empty()) {
      throw InputError(
          "PROJ does not know {}, so the unit of its coordinates is unknown: give --units, such as m or us-ft",
          own.unknown);
    }
    const double across = own.horizontal_m.value_or(own.vertical_m.value_or(1));
    return Units{across, own.vertical_m.value_or(across)};
  });
}

void CloudFile::for_each_part(const CloudQuery& query, const std::function<void(const LabelledCloud&)>& visit) const {
  about_file(source_->path, [&] {
    read_parts(*source_->table, query, [&](const LabelledCloud& part) {
      source_->file.release();
      visit(part);
    });
  });
}

LabelledCloud CloudFile::read(const CloudQuery& query, const Progress& progress) const {
  LabelledCloud all{{.triangles = triangles()}};
  for_each_part(query, [&](const LabelledCloud& part) {
    progress.check();
    all.append(part);
  });
  return all;
}

std::vector<Triangle> CloudFile::triangles() const {
  return about_file(source_->path, [&] { return source_->table->triangles(); });
}

std::string CloudFile::find_label_field(std::string_view wanted) const {
  return terracut::find_label_field(*source_->table, wanted);
}

void CloudFile::check_room(const std::string& field, Code highest) const {
  const std::vector<PointTable::Field> fields = source_->table->fields();
  const auto found = std::ranges::find(fields, field, &PointTable::Field::name);
  const std::string fault =
      is_measurement(field)   ? "is a measurement, so it cannot take labels"
      : found == fields.end() ? (can_name_a_field(field) ? "" : "must be up to 32 letters, digits, '_', '-' or '.'")
      : highest > found->whole_limit ? fmt::format("of {} cannot hold the model's code {}", format(), highest)
                                     : "";
  if (!fault.empty())
    throw InputError("{}: the field '{}' {}: name another with --label-field", source_->path.string(), field, fault);
}

void CloudFile::check_number_field(const std::string& field) const {
  const std::vector<PointTable::Field> fields = source_->table->fields();
  const auto found = std::ranges::find(fields, field, &PointTable::Field::name);
  const bool fits = found == fields.end() ? can_name_a_field(field) && format() != "KITTI" : found->holds_fractions;
  if (!fits || is_measurement(field))
    throw InputError("{}: {} has no room for decimal numbers in a field '{}'", source_->path.string(), format(), field);
}

std::string CloudFile::write(const Path& path, const LabelUpdate& update, const Path& label_path,
                             const Progress& progress) const {
  check_room(update.field, update.highest);
  const auto label = [&](std::size_t point, double old) -> double {
    if (point % kBatchRows == 0) {
      source_->file.release();
      progress.check();
    }
    const Code code = update.code(point, code_of(old, update.field));
    return code == kNoCode ? NAN : static_cast<double>(code);
  };
  const ValueType type = update.highest <= UINT8_MAX    ? ValueType::kUint8
                         : update.highest <= UINT16_MAX ? ValueType::kUint16
                                                        : ValueType::kInt32;
  // PCL reads a label only if it has 32 bits.
  std::vector<FieldUpdate> updates = {{update.field, format().starts_with("PCD") ? ValueType::kUint32 : type, label}};
  std::vector<NumberField> numbers = update.numbers;
  if (update.confidence) {
    // Scanners write a confidence of their own, which must survive.
    const bool taken = !find_field(*source_->table, "confidence").empty();
    numbers.insert(numbers.begin(), {taken ? "label_confidence" : "confidence", update.confidence});
  }
  for (const NumberField& number : numbers) {
    check_number_field(number.name);
    if (std::ranges::count(updates, number.name, &FieldUpdate::name) > 0)
      throw InputError("{}: the field '{}' would be written twice", source_->path.string(), number.name);
    updates.push_back(
        {number.name, ValueType::kFloat, [&](std::size_t point, double /*old*/) { return number.value(point); }});
  }
  const bool apart = format() == "KITTI";
  AtomicFile file(!apart ? path : label_path.empty() ? label_file_of(path) : label_path);
  about_file(source_->path, [&] { source_->table->write(file.stream(), updates); });
  if (apart) write_file(path, source_->file.bytes());
  file.commit();
  return std::ranges::count(fields(), update.field) > 0 ? update.field : source_->table->name_once_added(update.field);
}

}  // namespace terracut
