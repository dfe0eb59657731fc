#include "terracut/terrain/elevation_map.hpp"

#include <algorithm>
#include <utility>

namespace terracut {
namespace {

/// A mark that was seen this often takes two sightings of ground to clear, so that one bad look cannot.
constexpr std::uint8_t kConfirmedHits = 3;
/// A mark is rough if its place is uncertain by more than this many cells.
constexpr float kRoughCells = 1;
/// Anything lower than this is taken to stand on the ground, where seeing that ground rules it out.
constexpr float kHangingM = 0.15F;
/// What odometry may add to a height's standard deviation between two looks.
constexpr float kHeightDriftM = 0.005F;
/// A height that is off by this many standard deviations is of another surface, and replaces the old one.
constexpr float kOtherSurface = 3;

/// The share of a belief that survives a look. One look is then enough to infer ground, and after two it outlasts two
/// that miss it.
constexpr float kBeliefKept = 0.7F;
constexpr float kBeliefStep = 0.5F;
constexpr float kLeastBelief = 0.4F;
/// Parallax finds each part of an obstacle in only some looks, so its marks outlast three that miss them.
constexpr float kTriangulatedBelief = 1.5F;

/// Of two sightings of one kind, the more telling.
bool outranks(const Sighting& one, const Sighting& other) {
  if (one.kind != other.kind) return one.kind > other.kind;
  if (one.kind != Sighting::kObstacle) return one.size_m < other.size_m;
  return one.underside_m < other.underside_m || (one.underside_m == other.underside_m && one.size_m > other.size_m);
}

/// Of the point on its line that is nearest to a place.
float height_beside(const Sighting& sighting, float x, float y) {
  const float dx = sighting.to.x - sighting.from.x;
  const float dy = sighting.to.y - sighting.from.y;
  const float share = ((x - sighting.from.x) * dx + (y - sighting.from.y) * dy) / (dx * dx + dy * dy + 1e-6F);
  return sighting.from.z + std::clamp(share, 0.0F, 1.0F) * (sighting.to.z - sighting.from.z);
}

void fuse_height(ElevationMap::Cell& cell, float height_m, float noise_m) {
  const float prior = cell.variance_m2 + kHeightDriftM * kHeightDriftM;
  const float variance = noise_m * noise_m;
  const float gap = height_m - cell.height_m;
  const bool same_surface = gap * gap < kOtherSurface * kOtherSurface * (prior + variance);
  cell.height_m = same_surface ? cell.height_m + gap * prior / (prior + variance) : height_m;
  cell.variance_m2 = same_surface ? prior * variance / (prior + variance) : variance;
}

}  // namespace

ElevationMap::Tile& ElevationMap::tile_at(Index index) {
  const Index corner = {index[0] & -kTileSide, index[1] & -kTileSide};
  if (last_tile_ != nullptr && last_tile_->corner[0] == corner[0] && last_tile_->corner[1] == corner[1])
    return *last_tile_;
  std::unique_ptr<Tile>& tile =
      tiles_[std::uint64_t{static_cast<std::uint32_t>(corner[0])} << 32U | static_cast<std::uint32_t>(corner[1])];
  if (!tile) tile = std::make_unique<Tile>(Tile{corner});
  return *(last_tile_ = tile.get());
}

void ElevationMap::draw(const Sighting& sighting) {
  // Points this far apart miss no cell of a line.
  const float per_step = 1 / (0.7F * resolution_m_);
  const float dx = sighting.to.x - sighting.from.x;
  const float dy = sighting.to.y - sighting.from.y;
  const float length = std::sqrt(dx * dx + dy * dy);
  const int along = static_cast<int>(length * per_step) + 1;
  const int across = static_cast<int>(sighting.width_m * per_step) + 1;
  const float side_x = length > 0 ? -dy / length * sighting.width_m : 0;
  const float side_y = length > 0 ? dx / length * sighting.width_m : sighting.width_m;
  for (int strand = 0; strand < across; ++strand) {
    const float aside = (static_cast<float>(strand) + 0.5F) / static_cast<float>(across) - 0.5F;
    for (int step = 0; step <= along; ++step) {
      const float share = static_cast<float>(step) / static_cast<float>(along);
      const Index index =
          index_of(sighting.from.x + share * dx + aside * side_x, sighting.from.y + share * dy + aside * side_y);
      Tile& tile = tile_at(index);
      const Sighting*& counted = tile.sightings[(index[1] - tile.corner[1]) * kTileSide + index[0] - tile.corner[0]];
      if (counted == nullptr || outranks(sighting, *counted)) counted = &sighting;
      tile.touched = true;
    }
  }
}

void ElevationMap::fuse(std::span<const Sighting> sightings, const Viewpoint& viewpoint) {
  for (const Sighting& sighting : sightings) draw(sighting);
  ++look_;
  for (const auto& [key, tile] : tiles_) {
    if (!std::exchange(tile->touched, false)) continue;
    tile->odometer_m = odometer_m_;
    for (int at = 0; at < kTileSide * kTileSide; ++at) {
      if (const Sighting* sighting = std::exchange(tile->sightings[at], nullptr))
        update(tile->cells[at], *sighting, {tile->corner[0] + at % kTileSide, tile->corner[1] + at / kTileSide},
               viewpoint);
    }
  }
}

void ElevationMap::update(Cell& cell, const Sighting& sighting, Index index, const Viewpoint& viewpoint) const {
  if (odometer_m_ - cell.odometer_m > memory_m_) cell = {};
  if (cell.mark_is_rough && cell.mark_hits == 1 && (cell.look + 1 != look_ || sighting.kind != Sighting::kObstacle))
    cell.mark_hits = 0;
  cell.belief = belief_of(cell);
  cell.look = look_;
  const float x = (static_cast<float>(index[0]) + 0.5F) * resolution_m_;
  const float y = (static_cast<float>(index[1]) + 0.5F) * resolution_m_;
  const float height_m = height_beside(sighting, x, y);

  if (sighting.kind <= Sighting::kTriangulatedObstacle) {
    // A doubt weighs more than a hope.
    cell.belief = sighting.kind == Sighting::kInferredGround     ? std::min(cell.belief + kBeliefStep, 1.0F)
                  : sighting.kind == Sighting::kInferredObstacle ? std::min(cell.belief, -kBeliefStep)
                                                                 : -kTriangulatedBelief;
    if (!cell.ground && cell.mark_hits == 0) cell.odometer_m = odometer_m_;
    if (sighting.kind != Sighting::kInferredGround && cell.ground_is_coarse) cell.ground = false;
    return;
  }

  cell.odometer_m = odometer_m_;
  cell.belief = 0;
  if (sighting.kind == Sighting::kNotGround) {
    cell.ground = false;
  } else if (sighting.kind == Sighting::kObstacle) {
    const bool rough = sighting.noise_m > kRoughCells * resolution_m_;
    cell.mark_is_rough = rough && (cell.mark_hits == 0 || cell.mark_is_rough);
    cell.mark_underside_m =
        cell.mark_hits == 0 ? sighting.underside_m : std::min(cell.mark_underside_m, sighting.underside_m);
    cell.mark_size_m = sighting.size_m;
    if (std::isnan(cell.height_m)) fuse_height(cell, height_m, sighting.size_m);
    cell.mark_hits = std::min<std::uint8_t>(cell.mark_hits + 1, kConfirmedHits);
    cell.ground = false;
  } else {
    const float distance = std::hypot(x - viewpoint.position.x, y - viewpoint.position.y);
    const float top_of_view = viewpoint.position.z + viewpoint.highest_rise * distance;
    const bool in_view =
        cell.mark_underside_m < kHangingM || height_m + cell.mark_underside_m + kHangingM < top_of_view;
    if (in_view && sighting.size_m < std::max(cell.mark_size_m, viewpoint.coarsest_step_m))
      cell.mark_hits = cell.mark_hits == kConfirmedHits && !cell.mark_is_rough ? 1 : 0;
    cell.ground_is_coarse = sighting.size_m > viewpoint.coarsest_step_m && (!cell.ground || cell.ground_is_coarse);
    cell.ground = true;
    fuse_height(cell, height_m, sighting.noise_m);
  }
}

float ElevationMap::belief_of(const Cell& cell) const {
  constexpr std::uint32_t kLongestFade = 12;
  float belief = look_ - cell.look > kLongestFade ? 0 : cell.belief;
  for (std::uint32_t look = cell.look; look < look_ && belief != 0; ++look) belief *= kBeliefKept;
  return belief;
}

CellState ElevationMap::state_of(const Cell& cell) const {
  if (cell.look == 0 || odometer_m_ - cell.odometer_m > memory_m_) return CellState::kUnknown;
  const bool lapsed = cell.mark_is_rough && cell.mark_hits == 1 && cell.look != look_;
  if (cell.mark_hits > 0 && !lapsed) return CellState::kObstacle;
  if (cell.ground && !cell.ground_is_coarse) return CellState::kGround;
  const float belief = belief_of(cell);
  if (belief <= -kLeastBelief) return CellState::kInferredObstacle;
  return cell.ground || belief >= kLeastBelief ? CellState::kInferredGround : CellState::kUnknown;
}

void ElevationMap::travel(float distance_m, const TerrainPoint& position, float memory_m, float radius_m) {
  odometer_m_ += distance_m;
  memory_m_ = memory_m;
  last_tile_ = nullptr;
  std::erase_if(tiles_, [&](const auto& entry) {
    const Tile& tile = *entry.second;
    const float away = std::hypot(static_cast<float>(tile.corner[0]) * resolution_m_ - position.x,
                                  static_cast<float>(tile.corner[1]) * resolution_m_ - position.y);
    return odometer_m_ - tile.odometer_m > memory_m || away > radius_m;
  });
}

void ElevationMap::forget_ground() {
  for (const auto& [key, tile] : tiles_) {
    for (Cell& cell : tile->cells) {
      cell.ground = false;
      cell.belief = 0;
    }
  }
}

void ElevationMap::for_each_cell(const std::function<void(Index, CellState, const Cell&)>& visit) const {
  for (const auto& [key, tile] : tiles_) {
    for (int at = 0; at < kTileSide * kTileSide; ++at) {
      if (const CellState state = state_of(tile->cells[at]); state != CellState::kUnknown)
        visit({tile->corner[0] + at % kTileSide, tile->corner[1] + at / kTileSide}, state, tile->cells[at]);
    }
  }
}

}  // namespace terracut
