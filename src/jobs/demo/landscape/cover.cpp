#include "demo/landscape/cover.hpp"

#include "terracut/cloud/asprs.hpp"

namespace terracut {

std::optional<float> Solid::top_at(float x, float y) const {
  const float from_end = half_length - std::abs(axes.along(x, y));
  const float from_side = half_width - std::abs(axes.across(x, y));
  if (from_end < 0 || from_side < 0) return std::nullopt;
  return eaves + pitch * (hipped ? std::min(from_end, from_side) : from_side) + grade * axes.along(x, y);
}

std::optional<float> Crown::top_at(float at_x, float at_y) const {
  const float out = ((at_x - x) * (at_x - x) + (at_y - y) * (at_y - y)) / (radius * radius);
  if (out > 1) return std::nullopt;
  return top - depth * (conical ? 0.9F * std::sqrt(out) : 0.6F * (1 - std::sqrt(1 - out)));
}

Cover::Cover(const LandscapeStyle& style, Landform& land, Random& random)
    : plots_(static_cast<int>(style.side_m / kPlotM) + 1, static_cast<int>(style.side_m / kPlotM) + 1) {
  for (const Deck& deck : land.decks())
    add({deck.axes, deck.half_length, deck.half_width, deck.height, asprs::kBridge, 0, deck.grade});
  add_town(style, land, random);
  add_woods(style, land, random);
  std::ranges::stable_sort(crowns_, std::greater<>(), &Crown::top);
  for (int at = 0; at < std::ssize(crowns_); ++at)
    list(&Plot::crowns, at, crowns_[at].x, crowns_[at].y, crowns_[at].radius);
}

const Cover::Plot& Cover::plot_at(float x, float y) const {
  return plots_.at(std::clamp(static_cast<int>(x / kPlotM), 0, plots_.width - 1),
                   std::clamp(static_cast<int>(y / kPlotM), 0, plots_.height - 1));
}

void Cover::list(std::vector<int> Plot::* kind, int index, float x, float y, float radius) {
  plots_.around(static_cast<int>(x / kPlotM), static_cast<int>(y / kPlotM), static_cast<int>(radius / kPlotM) + 1,
                [&](const Plot&, int column, int row) { (plots_.at(column, row).*kind).push_back(index); });
}

void Cover::add(const Solid& solid) {
  list(&Plot::solids, static_cast<int>(solids_.size()), solid.axes.x, solid.axes.y,
       std::hypot(solid.half_length, solid.half_width));
  solids_.push_back(solid);
}

std::optional<std::pair<float, Code>> Cover::roof_at(float x, float y) const {
  std::optional<std::pair<float, Code>> roof;
  for (const int index : plot_at(x, y).solids) {
    const std::optional<float> top = solids_[index].top_at(x, y);
    if (top && (!roof || *top > roof->first)) roof = {*top, solids_[index].code};
  }
  return roof;
}

/// Buildings stand on a grid of streets. Where it is tight, they join into blocks around courtyards.
void Cover::add_town(const LandscapeStyle& style, Landform& land, Random& random) {
  const Patchwork town(style.built_share, 90, random);
  const Axes streets = Axes::any(style.side_m, random);
  const float plot = style.building_m * random.uniform(0.9F, 1.9F) + 2;
  const float clutter = random.uniform(0, 0.008F) * plot * plot;
  const int reach = static_cast<int>(1.5F * style.side_m / plot) + 1;
  for (int row = -reach; row <= reach; ++row) {
    for (int column = -reach; column <= reach; ++column) {
      const Axes middle = streets.moved(plot * column, plot * row);
      const auto nearby = [&](float spread) {
        const float forward = random.uniform(-spread, spread);
        const Axes axes = middle.moved(plot * forward, plot * random.uniform(-spread, spread));
        return chance(random, 0.5F) ? axes : axes.turned();
      };
      const bool inside = std::min(middle.x, middle.y) > -plot && std::max(middle.x, middle.y) < style.side_m + plot;
      if (!inside || !chance(random, town.at(middle.x, middle.y))) continue;
      if (row % 4 != 0 && chance(random, 0.85F)) {
        const float length = style.building_m * any_scale(random, 0.6F, 1.6F);
        add_building(nearby(0.15F), length, land, random);
      }
      for (int left = static_cast<int>(clutter + random.uniform()); left > 0; --left)
        add_clutter(nearby(0.5F), land, random);
    }
  }
}

void Cover::add_building(const Axes& axes, float length, Landform& land, Random& random) {
  const float half_length = length / 2;
  const float half_width = half_length * random.uniform(0.4F, 1);
  const auto ground_at = [&](float forward, float left) {
    const Axes place = axes.moved(forward * half_length, left * half_width);
    return land.height_at(place.x, place.y);
  };
  const auto corners = [&] {
    return std::minmax({ground_at(1, 1), ground_at(1, -1), ground_at(-1, 1), ground_at(-1, -1), ground_at(0, 0)});
  };
  if (land.is_water(axes.x, axes.y) || corners().second - corners().first > 12) return;
  if (chance(random, 0.5F)) {
    const float yard = random.uniform(0, 5);
    land.level(axes, half_length + yard, half_width + yard, any_scale(random, 0.4F, 6));
  }
  // On a slope, the roof may come down nearly to the ground behind.
  const float base = std::max(corners().second - 1.5F, ground_at(0, 0));
  const float storeys = any_scale(random, 2.4F + length / 60, length > 14 ? 22 : 8);
  const float pitch =
      chance(random, length > 25 ? 0.7F : 0.35F) ? 0 : std::min(random.uniform(0.15F, 1.2F), 7 / half_width);
  const Solid main{axes, half_length, half_width, base + storeys, asprs::kBuilding, pitch, 0, chance(random, 0.4F)};
  if (length > 25 && chance(random, 0.35F)) {
    const float wing = std::min(half_width / 3, random.uniform(4, 7));
    for (const float side : {-1.0F, 1.0F}) {
      add({axes.moved(0, side * (half_width - wing)), half_length, wing, main.eaves, main.code, pitch});
      add({axes.moved(side * (half_length - wing), 0).turned(), half_width, wing, main.eaves, main.code, pitch});
    }
  } else {
    add(main);
  }
  // Wings, annexes, and plant on the roof.
  for (std::size_t left = random.below(5); left > 0; --left) {
    const std::array place{random.uniform(-1.1F, 1.1F), random.uniform(-1.1F, 1.1F)};
    const Axes at = axes.moved(place[0] * half_length, place[1] * half_width);
    const float eaves = std::max(land.height_at(at.x, at.y) + 2.2F, base + storeys * random.uniform(0.2F, 1.35F));
    add({at.turned(), half_length * random.uniform(0.1F, 0.7F), half_width * random.uniform(0.15F, 0.7F), eaves,
         main.code, chance(random, 0.5F) ? pitch : 0});
  }
}

/// A car, a lorry, a wall, a hedge, a shed or a piece of street furniture.
void Cover::add_clutter(const Axes& axes, const Landform& land, Random& random) {
  if (roof_at(axes.x, axes.y)) return;
  const auto stand = [&](const Axes& at, float length, float width, float height, Code code) {
    const float ground = land.height_at(at.x, at.y);
    add({at, length / 2, width / 2, ground + height, code, 0,
         land.height_at(at.moved(1, 0).x, at.moved(1, 0).y) - ground});
  };
  const float kind = random.uniform();
  const float size = random.uniform();
  if (kind < 0.4F) {
    for (std::size_t left = 1 + random.below(4); left > 0; --left) {
      stand(axes.moved(0, 2.6F * left), 4.3F, 1.8F, 0.85F, asprs::kUnclassified);
      stand(axes.moved(-0.3F, 2.6F * left), 2.5F, 1.5F, 1.4F + 0.3F * size, asprs::kUnclassified);
    }
  } else if (kind < 0.46F) {
    stand(axes, 5 + 9 * size, 2.3F, 2.2F + 1.5F * size, asprs::kUnclassified);
  } else if (kind < 0.6F) {
    stand(axes, random.uniform(4, 16), 0.25F, 0.6F + 1.5F * size, asprs::kUnclassified);
  } else if (kind < 0.75F) {
    for (int left = static_cast<int>(random.uniform(6, 30)); left > 0; --left) {
      const Axes at = axes.moved(0.6F * left, 0);
      crowns_.push_back(
          {at.x, at.y, 0.5F + 0.4F * size, land.height_at(at.x, at.y) + 0.8F + 1.8F * size, 0.8F, 0.8F, false});
    }
  } else if (kind < 0.85F) {
    stand(axes, random.uniform(2.5F, 6), 2 + 2 * size, 2.1F + 0.7F * size, asprs::kBuilding);
  } else {
    stand(axes, random.uniform(0.4F, 2), 0.4F + size, 0.4F + size, asprs::kUnclassified);
  }
}

void Cover::add_woods(const LandscapeStyle& style, const Landform& land, Random& random) {
  const float area = style.side_m * style.side_m;
  const auto plant = [&](float share, float usual_height, float usual_radius, float layers) {
    const Patchwork wood(share, any_scale(random, 15, 90), random);
    const float opacity = random.uniform(style.evergreen ? 0.8F : 0.45F, 0.97F);
    const float conifers = random.uniform(-0.5F, 1.5F);
    const float lone = share > 0 ? any_scale(random, 0.003F, 0.06F) : 0;
    for (int left = static_cast<int>(layers * area / (3 * usual_radius * usual_radius)); left > 0; --left) {
      const std::array place{random.uniform(0, style.side_m), random.uniform(0, style.side_m)};
      const auto [x, y] = place;
      if (!chance(random, lone + wood.at(x, y)) || roof_at(x, y) || land.is_water(x, y)) continue;
      const float size = any_scale(random, 0.5F, 1.4F);
      crowns_.push_back({x, y, usual_radius * size * random.uniform(0.8F, 1.3F),
                         land.height_at(x, y) + usual_height * size, usual_height * size * random.uniform(0.4F, 0.95F),
                         opacity, chance(random, conifers)});
    }
  };
  const float tree_m = any_scale(random, 6, 32);
  const std::array layers{any_scale(random, 0.7F, 5), any_scale(random, style.evergreen ? 1.5F : 0.3F, 5)};
  plant(style.wooded_share, tree_m, 1 + tree_m * random.uniform(0.08F, 0.25F), layers[0]);
  const float shrub_m = any_scale(random, style.evergreen ? 3 : 0.8F, 8);
  plant(style.undergrowth_share, shrub_m, 0.5F + shrub_m * random.uniform(0.3F, 0.6F), layers[1]);
}

}  // namespace terracut
