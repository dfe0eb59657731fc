#include "terracut/io/cloud_file.hpp"

#include <fmt/ranges.h>

#include "cloud/cloud_parts.hpp"
#include "cloud/coordinates.hpp"
#include "cloud/field_names.hpp"
#include "files/mapped_file.hpp"
#include "files/text.hpp"

namespace terracut {
namespace {

/// Enough to tell a cloud's outline.
constexpr std::size_t kSampledPoints = 10'000;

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

/// These hold several scans, each with its own pose, which a result could not keep.
[[noreturn]] void refuse_scanner_format(std::string_view format) {
  throw InputError(
      "{0} is not read: convert it to LAZ, as with pdal translate scan.{1} scan.laz, or File > Save in CloudCompare",
      format, lower_case(format));
}

/// Its numbers of columns and rows, the scanner's place and axes, and a matrix.
bool starts_like_ptx(std::string_view bytes) {
  bytes = bytes.substr(0, 2048);
  const auto has_words = [&](std::size_t count) { return split(take_word(bytes, "\r\n")).size() == count; };
  return std::ranges::all_of(std::array{1, 1, 3, 3, 3, 3, 4, 4, 4, 4}, has_words);
}

}  // namespace

bool is_cloud_file(const Path& path) {
  if (has_extension(path, ".las .laz .ply .pcd .xyz .xyzn .xyzrgb .pts .bin .e57 .ptx")) return true;
  // KITTI's sequences have tables of poses and of cameras beside their sweeps.
  if (!has_extension(path, ".txt .csv .tsv .asc") || path.filename() == "poses.txt" || path.filename() == "calib.txt")
    return false;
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
  /// Points from all over the file, in its own units, once it has been read through.
  std::optional<std::vector<Position>> sample;

  explicit Source(const Path& name) : path(name), file(name), table(about_file(name, [&] { return parse(); })) {
    file.release();
  }

  std::unique_ptr<PointTable> parse() {
    const std::string_view bytes = file.bytes();
    if (bytes.empty()) throw InputError("the file is empty");
    if (bytes.starts_with("LASF")) return parse_las(bytes);
    if (bytes.starts_with("ASTM-E57") || has_extension(path, ".e57")) refuse_scanner_format("E57");
    if (has_extension(path, ".ptx") || starts_like_ptx(bytes)) refuse_scanner_format("PTX");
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

std::vector<std::string> CloudFile::doubts() const {
  std::vector<std::string> doubts = about_file(source_->path, [&] { return source_->table->doubts(); });
  if (!doubts.empty() || !crs().id.empty()) return doubts;
  // A header that shows a cloud to be wider than high saves a pass over its points.
  if (const std::optional<Bounds> bounds = stated_bounds()) {
    const auto [low, high] = *bounds;
    if (high[2] - low[2] < std::min(high[0] - low[0], high[1] - low[1])) return doubts;
  }
  if (!source_->sample) for_each_part({.attributes = {}}, [](const LabelledCloud& /*part*/) {});
  if (const std::optional<char> axis = other_up_axis(source_->sample.value())) {
    doubts.push_back(
        fmt::format("its up seems to be along {0}, but terracut takes z as up: unless it is a wall or a slice, turn it "
                    "so that {0} becomes z",
                    *axis));
  }
  return doubts;
}

std::vector<std::string> CloudFile::caveats() const {
  std::vector<std::string> caveats = source_->table->caveats();
  std::ranges::copy(doubts(), std::back_inserter(caveats));
  return caveats;
}

std::string CloudFile::caveat() const { return fmt::format("{}", fmt::join(caveats(), "; ")); }
Crs CloudFile::crs() const { return source_->table->crs(); }
std::optional<Bounds> CloudFile::stated_bounds() const { return source_->table->stated_bounds(); }

std::vector<std::string> CloudFile::fields() const {
  std::vector<std::string> names;
  for (const PointTable::Field& field : source_->table->fields()) names.push_back(field.name);
  return names;
}

Units CloudFile::units(const std::optional<Units>& stated) const {
  if (size() == 0) return stated.value_or(Units());
  return about_file(source_->path, [&] {
    const Bounds start = bounds_of_start(*source_->table);
    // Some files claim an earth-centred system and are level, so the points must bear the claim out.
    if (lies_on_the_globe(start) && (crs().geocentric || (!stated && looks_earth_centred(start)))) {
      throw InputError(
          "its coordinates are earth-centred (ECEF), so z is not up: reproject it to a map's system, as with pdal "
          "translate -f reprojection");
    }
    if (stated) return *stated;
    const Crs own = crs();
    constexpr std::size_t kFewestToTell = 3;
    if (own.geographic || (!own.horizontal_m && size() >= kFewestToTell && looks_like_degrees(start))) {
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
  std::vector<Position> sample;
  const std::size_t stride = 1 + size() / kSampledPoints;
  about_file(source_->path, [&] {
    read_parts(*source_->table, query, [&](const LabelledCloud& part) {
      source_->file.release();
      for (std::size_t point = 0; point < part.cloud.positions.size(); point += stride) {
        const auto [x, y, z] = part.cloud.positions[point];
        if (part.cloud.usable(point))
          sample.push_back({x / query.units.horizontal_m, y / query.units.horizontal_m, z / query.units.vertical_m});
      }
      visit(part);
    });
  });
  source_->sample = std::move(sample);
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
