#include "ground/terrain_report.hpp"

#include <fmt/core.h>

#include "terracut/report/page.hpp"
#include "terracut/report/terrain_picture.hpp"

namespace terracut {
namespace {

namespace figure = terrain_figures;

/// Terrain that is further than this from any ground point, and further than a cell, is a void.
constexpr double kVoidGapM = 3;
constexpr std::size_t kSections = 3;
constexpr double kSectionM = 60;
constexpr std::size_t kListedSuspects = 20;
constexpr std::array kSuspectNames = {"spike", "pit", "step"};

float void_gap_m(const Terrain& terrain) { return static_cast<float>(std::max(kVoidGapM, terrain.terrain.cell_m())); }

/// A strip that runs from west to east through a place.
cv::Mat3b section_through(const Position& place, const TiledCloud& cloud, const Terrain& terrain) {
  const double half_width = 1.5 * terrain.terrain.cell_m();
  const Bounds strip{{place[0] - kSectionM / 2, place[1] - half_width, 0},
                     {place[0] + kSectionM / 2, place[1] + half_width, 0}};
  std::vector<SectionPoint> points;
  cloud.for_each_part(cloud.area_of(strip), 0, [&](const Tile& part) {
    for (std::size_t at = 0; at < part.points.size(); ++at) {
      const auto& [x, y, z] = part.cloud.positions[at];
      if (part.core[at] != 0 && std::abs(y - place[1]) <= half_width && std::abs(x - place[0]) <= kSectionM / 2)
        points.push_back({x - strip.low[0], z, terrain.kinds[part.points[at]]});
    }
  });
  return draw_section(points, kSectionM, place[2]);
}

}  // namespace

Window window_of(const Bounds& bounds, const Raster& raster) {
  return Window::over(bounds.low[0], bounds.low[1], bounds.high[0], bounds.high[1], raster.cell_m());
}

TerrainReport::TerrainReport(const TiledCloud& cloud, const Terrain& terrain, const Bounds& bounds)
    : cloud_(cloud), terrain_(terrain), bounds_(bounds) {
  std::ranges::copy_if(terrain.suspects, std::back_inserter(suspects_), [&](const Suspect& suspect) {
    const auto& [x, y, z] = suspect.position;
    return x >= bounds.low[0] && x <= bounds.high[0] && y >= bounds.low[1] && y <= bounds.high[1];
  });
  std::ranges::stable_sort(suspects_, std::greater<>(), &Suspect::size_m);

  double cells = 0;
  double voids = 0;
  double density = 0;
  const Window window = window_of(bounds, terrain.ground_gap_m);
  terrain.ground_gap_m.for_each_value(window, [&](float gap) {
    ++cells;
    voids += gap > void_gap_m(terrain) ? 1 : 0;
  });
  terrain.ground_density.for_each_value(window, [&](float value) { density += value; });
  const double hectares = std::max(cells, 1.0) * std::pow(terrain.ground_gap_m.cell_m(), 2) / 1e4;
  for (const char* name : figure::kAll) figures_[name] = 0;
  for (const Suspect& suspect : suspects_) {
    figures_[figure::kDoubt] += suspect.size_m / hectares;
    ++figures_[std::array{figure::kSpikes, figure::kPits, figure::kSteps}[suspect.kind]];
  }
  figures_[figure::kVoidShare] = cells > 0 ? voids / cells : 1;
  // A wholly void terrain counts like a metre of spike on every 100 square metres.
  figures_[figure::kDoubt] += 100 * figures_[figure::kVoidShare];
  figures_[figure::kGroundDensity] = density / std::max(cells, 1.0);
  figures_[figure::kResolution] = terrain.terrain.cell_m();
}

std::vector<Position> TerrainReport::worst_places() const {
  std::vector<Position> places;
  const auto offer = [&](const Position& place) {
    const auto near = [&](const Position& other) {
      return std::hypot(other[0] - place[0], other[1] - place[1]) < kSectionM / 2;
    };
    if (places.size() < kSections && std::ranges::none_of(places, near)) places.push_back(place);
  };
  for (const Suspect& suspect : suspects_) offer(suspect.position);
  const double x = (bounds_.low[0] + bounds_.high[0]) / 2;
  const double y = (bounds_.low[1] + bounds_.high[1]) / 2;
  const Window middle = window_of({{x, y, 0}, {x, y, 0}}, terrain_.terrain);
  if (const float z = terrain_.terrain.at(middle.column, middle.row); !std::isnan(z)) offer({x, y, z});
  return places;
}

std::string TerrainReport::as_html(const std::string& name, const Units& units) const {
  const auto in_units = [&](const Position& place) {
    return fmt::format("{:.1f}, {:.1f}", place[0] / units.horizontal_m, place[1] / units.horizontal_m);
  };
  Page page("terracut ground " + name);
  Table table = {{"figure", "value"}};
  for (const char* figure : figure::kAll) table.push_back({figure, fmt::format("{:.4g}", figures_.at(figure))});
  page.table(table);
  page.paragraph(fmt::format(
      "A spike or a pit is a ground point well above or below all its neighbours. A step is the top of a sheer drop: a "
      "quay or a cliff, or else a roof that was taken for ground. A void is over {:g} m from any ground point, as "
      "under a "
      "building, water or a thick canopy. Doubt grows with all of these, and serves to rank files.",
      void_gap_m(terrain_)));

  page.heading("From above, with north up");
  cv::Mat3b shaded = draw_hillshade(terrain_.terrain, window_of(bounds_, terrain_.terrain));
  page.picture(shaded, "The terrain, lit from the north-west");
  mark_suspects(shaded, suspects_, window_of(bounds_, terrain_.terrain), terrain_.terrain.cell_m());
  page.picture(shaded, "Spikes in red, pits in blue and steps in orange");
  const Window coarse = window_of(bounds_, terrain_.ground_density);
  const auto densest = static_cast<float>(2 * figures_.at(figure::kGroundDensity));
  page.picture(draw_values(terrain_.ground_density, coarse, 0, densest),
               fmt::format("Ground points per square metre, from 0 in purple to {:.3g} in yellow", densest));
  page.picture(draw_values(terrain_.ground_gap_m, coarse, 0, void_gap_m(terrain_)),
               "The distance to the nearest ground point. Voids are yellow");

  page.heading("Cross-sections, from west to east");
  page.legend(section_legend());
  for (const Position& place : worst_places())
    page.picture(section_through(place, cloud_, terrain_),
                 fmt::format("{:g} m through {}", kSectionM, in_units(place)));
  if (suspects_.empty()) return page.html();

  page.heading("The largest suspects");
  table = {{"kind", "x, y", "size in metres"}};
  for (const Suspect& suspect : std::span(suspects_).first(std::min(kListedSuspects, suspects_.size())))
    table.push_back({kSuspectNames[suspect.kind], in_units(suspect.position), fmt::format("{:.1f}", suspect.size_m)});
  page.table(table);
  return page.html();
}

}  // namespace terracut
