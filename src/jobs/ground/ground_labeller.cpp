#include "ground/ground_labeller.hpp"

#include "batch/poured_files.hpp"
#include "ground/terrain_report.hpp"
#include "terracut/base/apart.hpp"
#include "terracut/cloud/asprs.hpp"
#include "terracut/io/geotiff.hpp"
#include "terracut/report/page.hpp"

namespace terracut {
namespace {

using Member = PouredFiles::Member;

/// A point that is neither ground nor noise keeps any class of its own.
Code code_for(PointKind kind, Code before) {
  if (kind == PointKind::kUnjudged) return kNoCode;
  const bool has_own_class = before > 0 && before != asprs::kGround;
  return kind == PointKind::kOther && has_own_class ? before : static_cast<Code>(kind);
}

std::string name_of_unit(double metres) {
  const auto is = [&](double unit) { return std::abs(metres / unit - 1) < 1e-7; };
  return is(1)              ? "metre"
         : is(kFootM)       ? "foot"
         : is(kSurveyFootM) ? "US survey foot"
                            : fmt::format("{:g} metre", metres);
}

class GroundLabeller {
 public:
  explicit GroundLabeller(GroundOptions options) : options_(std::move(options)) {}

  std::vector<Outcome> operator()(std::span<const FileTask> group, const Progress& progress) const {
    const auto query_for = [&](const CloudFile& file) {
      return CloudQuery{.attributes = {}, .units = file.units(options_.units), .codes_leave_out = false};
    };
    PouredFiles files =
        PouredFiles::of(group, terrain_layout(), query_for, [&](const CloudFile& file) { check(file); }, progress);
    const Terrain terrain = files.cloud.size() > 0 ? find(files, group[0], progress) : Terrain();
    std::vector<Outcome> outcomes(group.size());
    for_each_apart(group.size(), [&](std::size_t at) {
      Member& member = files.members[at];
      write_cloud(group[at], terrain, member, progress);
      write_rasters(group[at], terrain, member, progress);
      write_report(group[at], files.cloud, terrain, member);
      outcomes[at] = std::move(member.outcome);
    });
    return outcomes;
  }

 private:
  bool writes_cloud() const { return writes(options_, kCloud) || writes(options_, kHeight); }

  std::string field_in(const CloudFile& file) const {
    const std::string found = file.find_label_field(options_.label_field);
    return !found.empty() ? found : options_.label_field.empty() ? "label" : options_.label_field;
  }

  void check(const CloudFile& file) const {
    if (writes_cloud()) file.check_room(field_in(file), asprs::kHighNoise);
    if (writes(options_, kHeight)) file.check_number_field(kHeightField);
  }

  Terrain find(PouredFiles& files, const FileTask& first, const Progress& progress) const {
    TerrainOptions options = options_.terrain;
    if (!options.resolution_m) {
      options.resolution_m = resolution_for(first.density > 0 ? first.density : density_of(files.cloud),
                                            files.members[0].file.units(options_.units).horizontal_m);
    }
    const TerrainProducts products{writes(options_, kHeight), true, writes(options_, kDsm) || writes(options_, kChm)};
    return find_terrain(files.cloud, products, options, progress);
  }

  void write_cloud(const FileTask& task, const Terrain& terrain, Member& member, const Progress& progress) const {
    Outcome& outcome = member.outcome;
    const auto kinds = std::span(terrain.kinds).subspan(member.first_point, member.file.size());
    for (const PointKind kind : {PointKind::kGround, PointKind::kLowNoise, PointKind::kHighNoise})
      outcome.classes[static_cast<Code>(kind)] = std::ranges::count(kinds, kind);
    if (!kinds.empty() && outcome.classes[asprs::kGround] == 0) outcome.warnings.emplace_back("no ground was found");
    if (!writes_cloud()) return;

    LabelUpdate update{field_in(member.file), asprs::kHighNoise, [&](std::size_t point, Code before) {
                         const Code code = code_for(kinds[point], before);
                         outcome.changed += before > asprs::kUnclassified && code != kNoCode && code != before;
                         return code;
                       }};
    if (writes(options_, kHeight)) {
      const auto unit = static_cast<float>(member.file.units(options_.units).vertical_m);
      update.numbers.push_back({kHeightField, [&, unit](std::size_t point) {
                                  return terrain.heights_m[member.first_point + point] / unit;
                                }});
    }
    member.file.write(task.extra(kCloud), update, task.extra(kLabelFile), progress);
  }

  void write_rasters(const FileTask& task, const Terrain& terrain, const Member& member,
                     const Progress& progress) const {
    constexpr double kMostCells = 4e9;
    for (const std::string kind : {kDtm, kDsm, kChm}) {
      if (task.extra(kind).empty()) continue;
      if (member.bounds.empty()) throw InputError("the cloud has no usable points to make a raster of");
      const Window window = window_of(member.bounds, terrain.terrain);
      if (static_cast<double>(window.width) * static_cast<double>(window.height) > kMostCells) {
        throw InputError("its raster would be {} by {} cells: give a coarser --resolution, or look for stray points",
                         window.width, window.height);
      }
      const Units units = member.file.units(options_.units);
      const auto read = [&](const Window& part) {
        progress.check();
        Grid<float> values = (kind == kDtm ? terrain.terrain : terrain.surface).read(part);
        if (kind == kChm)
          std::ranges::transform(values.values, terrain.terrain.read(part).values, values.values.begin(),
                                 std::minus<>());
        for (float& value : values.values) value = static_cast<float>(value / units.vertical_m);
        return values;
      };
      write_geotiff(task.extra(kind), {window, terrain.terrain.cell_m() / units.horizontal_m,
                                       member.file.crs().geo_keys(), name_of_unit(units.vertical_m), read});
    }
  }

  void write_report(const FileTask& task, const TiledCloud& cloud, const Terrain& terrain, Member& member) const {
    const std::string name = task.input.filename().string();
    if (member.bounds.empty()) return write_file(task.output, Page(name + " has no usable points").html());
    const TerrainReport report(cloud, terrain, member.bounds);
    member.outcome.figures = report.figures();
    write_file(task.output, report.as_html(name, member.file.units(options_.units)));
  }

  GroundOptions options_;
};

}  // namespace

Labeller make_ground_labeller(const GroundOptions& options) { return GroundLabeller(options); }

}  // namespace terracut
