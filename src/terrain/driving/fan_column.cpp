#include "driving/fan_column.hpp"

#include <algorithm>

namespace terracut {

std::optional<TerrainPoint> FanColumn::on_level(float level_m, float row) const {
  const TerrainPoint direction = ray(row);
  const float drop = fan_.height_m - level_m;
  if (drop <= 0 || direction.z >= 0) return std::nullopt;
  const float depth = std::min(drop / -direction.z, fan_.farthest_m / range_of(direction));
  return TerrainPoint{depth * direction.x, depth * direction.y, level_m};
}

void FanColumn::add(Sighting::Kind kind, const TerrainPoint& from, const TerrainPoint& to, float size_m, float noise_m,
                    float underside_m) {
  if (std::max(range_of(from), range_of(to)) <= fan_.farthest_m * 1.001F)
    sightings_.push_back({kind, from, to, spread_ * std::abs(to.x), size_m, noise_m, underside_m});
}

void FanColumn::add_on_level(Sighting::Kind kind, float level_m, int row) {
  // A sighting has one width, so it is continued only until the strip has widened by this factor.
  constexpr float kMostWidening = 1.2F;
  const std::optional<TerrainPoint> near = on_level(level_m, static_cast<float>(row) + 0.5F);
  const std::optional<TerrainPoint> far = on_level(level_m, static_cast<float>(row) - 0.5F);
  if (!near || !far || range_of(*near) >= 0.999F * fan_.farthest_m) return;
  Sighting* last = sightings_.empty() ? nullptr : &sightings_.back();
  if (last != nullptr && last->kind == kind && last->to.x == near->x && last->to.y == near->y &&
      far->x < kMostWidening * last->from.x) {
    last->to = *far;
    last->width_m = spread_ * std::abs(far->x);
  } else {
    add(kind, *near, *far);
  }
}

}  // namespace terracut
