#include "eval/terrain_scores.hpp"

#include "common/labels.hpp"
#include "terracut/cloud/asprs.hpp"
#include "terracut/io/spill_file.hpp"
#include "terracut/report/terrain_picture.hpp"

namespace terracut {
namespace {

constexpr float kFullColourM = 1;

Json figures_of(const HeightErrors& errors) {
  return {{"rmse_m", errors.rmse()},
          {"mean_m", errors.mean()},
          {"largest_m", errors.largest},
          {"blunders", static_cast<double>(errors.blunders) / static_cast<double>(errors.count)},
          {"count", errors.count}};
}

std::string headline_of(const Json& figures) {
  return fmt::format("RMSE {:.3f} m, mean {:+.3f} m, largest {:.2f} m, and {:.1f}% beyond {} m",
                     figures["rmse_m"].get<double>(), figures["mean_m"].get<double>(),
                     figures["largest_m"].get<double>(), 100 * figures["blunders"].get<double>(),
                     HeightErrors::kBlunderM);
}

Position in_metres(const Position& position, const Units& units) {
  return {position[0] * units.horizontal_m, position[1] * units.horizontal_m, position[2] * units.vertical_m};
}

}  // namespace

TerrainComparison TerrainScores::new_comparison(std::size_t points) {
  constexpr std::size_t kMostInMemory = 4'000'000;
  return TerrainComparison(points > kMostInMemory ? make_spill_file(std::filesystem::temp_directory_path()) : nullptr);
}

std::vector<Position> TerrainScores::ground_in(const LabelledCloud& part, const CodeRules& rules, const Units& units) {
  std::vector<Position> ground;
  for (std::size_t at = 0; at < part.codes.size(); ++at) {
    if (rules.apply(part.codes[at]) == asprs::kGround && part.cloud.usable(at))
      ground.push_back(in_metres(part.cloud.positions[at], units));
  }
  return ground;
}

void TerrainScores::add_file(const Path& name, TerrainComparison& comparison, bool pictured) {
  const Raster errors = comparison.errors_on_grid(progress_);
  const auto [low, high] = comparison.bounds();
  if (comparison.bounds().empty()) return;
  const Window window = Window::over(low[0], low[1], high[0], high[1], errors.cell_m());
  File file{name.string()};
  errors.for_each_value(window, [&](float error) { file.errors.add(error); });
  if (file.errors.count == 0) return;
  if (pictured) file.picture = draw_errors(errors, window, kFullColourM);
  files_.push_back(std::move(file));
}

void TerrainScores::add_check_points(std::span<const Input> results) {
  const std::vector<Position> surveyed =
      CloudFile(options_.check_points).read({.attributes = {}}, progress_).cloud.positions;
  TerrainComparison comparison = new_comparison(0);
  // Only the ground near a check point matters, and it is found by the squares of a coarse grid.
  constexpr double kSquareM = 16;
  const auto square_of = [](const Position& at) {
    return std::pair(std::floor(at[0] / kSquareM), std::floor(at[1] / kSquareM));
  };
  std::set<std::pair<double, double>> squares;
  const Units first_units = CloudFile(results[0].path).units(options_.units);
  for (const Position& position : surveyed) {
    comparison.add_reference({in_metres(position, first_units)});
    const auto [column, row] = square_of(in_metres(position, first_units));
    for (int side = 0; side < 9 && std::isfinite(column + row); ++side)
      squares.emplace(column + (side % 3 - 1), row + ((side - side % 3) / 3.0 - 1));
  }
  for (const Input& result : results) {
    const CloudFile file(result.path);
    const std::string field = label_field_of(
        file, result.path, options_.result_field.empty() ? options_.codes.label_field : options_.result_field);
    const Units units = file.units(options_.units);
    file.for_each_part({.attributes = {}, .label_field = field}, [&](const LabelledCloud& part) {
      progress_.check();
      std::vector<Position> ground = ground_in(part, options_.codes, units);
      std::erase_if(ground, [&](const Position& position) { return !squares.contains(square_of(position)); });
      comparison.add_ground(std::move(ground));
    });
  }
  const std::vector<float> errors = comparison.errors_at_reference(progress_);
  if (std::ranges::all_of(errors, [](float error) { return std::isnan(error); })) {
    throw InputError("{}: no check point lies near the result's ground (code 2): they must be in its coordinate system",
                     options_.check_points.string());
  }
  for (std::size_t at = 0; at < errors.size(); ++at) check_points_.push_back({surveyed[at], errors[at]});
}

HeightErrors TerrainScores::all_files() const {
  HeightErrors all;
  for (const File& file : files_) all.add(file.errors);
  return all;
}

Table TerrainScores::by_file() const {
  Table table = {{"file", "RMSE", "mean", "largest"}};
  for (const auto& [name, errors, picture] : files_)
    table.push_back({name, fmt::format("{:.3f}", errors.rmse()), fmt::format("{:+.3f}", errors.mean()),
                     fmt::format("{:.2f}", errors.largest)});
  return table;
}

Json TerrainScores::check_point_figures() const {
  HeightErrors all;
  std::vector<float> sizes;
  Json each = Json::array();
  for (const auto& [position, error] : check_points_) {
    each.push_back(std::isnan(error) ? Json() : Json(error));
    if (std::isnan(error)) continue;
    all.add(error);
    sizes.push_back(std::abs(error));
  }
  std::ranges::sort(sizes);
  Json figures = figures_of(all);
  figures.update({{"percentile_95_m", sizes[(95 * sizes.size() - 1) / 100]},
                  {"outside", check_points_.size() - sizes.size()},
                  {"errors_m", each}});
  return figures;
}

std::string TerrainScores::check_point_headline() const {
  const Json figures = check_point_figures();
  const std::size_t outside = figures["outside"];
  return fmt::format("At {}: {}. 95% are within {:.3f} m.{}", counted(figures["count"], "check point"),
                     headline_of(figures), figures["percentile_95_m"].get<double>(),
                     outside > 0 ? fmt::format(" Left out {} with no ground nearby.", outside) : "");
}

void TerrainScores::add_to(Summary& summary) const {
  if (!files_.empty()) {
    Json& terrain = summary.data["terrain"] = figures_of(all_files());
    summary.text +=
        fmt::format("\nTerrain error: {}\n{}", headline_of(terrain), files_.size() > 1 ? as_text(by_file()) : "");
    for (const File& file : files_) terrain["files"][file.name] = figures_of(file.errors);
  }
  if (check_points_.empty()) return;
  summary.data["check_points"] = check_point_figures();
  summary.text += check_point_headline() + "\n";
}

void TerrainScores::add_to(Page& page) const {
  if (!files_.empty()) {
    page.heading("Terrain error");
    page.paragraph(headline_of(figures_of(all_files())));
    page.table(by_file());
  }
  for (const auto& [name, errors, picture] : files_) {
    if (!picture.empty())
      page.picture(picture, fmt::format("{}: red is {} m too high, and blue as much too low", name, kFullColourM));
  }
  if (check_points_.empty()) return;
  constexpr std::size_t kMostListed = 1000;
  page.heading("Check points");
  page.paragraph(check_point_headline());
  Table table = {{"number", "x", "y", "z", "terrain less z, in metres"}};
  for (const auto& [at, error] : std::span(check_points_).first(std::min(kMostListed, check_points_.size()))) {
    table.push_back({std::to_string(table.size()), fmt::format("{:.2f}", at[0]), fmt::format("{:.2f}", at[1]),
                     fmt::format("{:.3f}", at[2]),
                     std::isnan(error) ? "no ground nearby" : fmt::format("{:+.3f}", error)});
  }
  page.table(table);
}

}  // namespace terracut
