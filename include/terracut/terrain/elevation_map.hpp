#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <unordered_map>

#include "terracut/terrain/point.hpp"

namespace terracut {

/// What one look showed along a short line on the terrain.
struct Sighting {
  /// Where two fall in one cell, the later kind counts.
  enum Kind : std::uint8_t {
    kNothing,
    kInferredGround,
    kInferredObstacle,
    kTriangulatedObstacle,  ///< Inferred too, but placed by parallax and not by its foot.
    kNotGround,             ///< The ground that was expected here is missing, or cannot be reached.
    kGround,
    kObstacle,  ///< Something that stands here, or the edge of a drop.
  };

  Kind kind;
  TerrainPoint from, to;  ///< For an obstacle, z is that of the ground under it.
  float width_m;
  /// For ground, the lowest step that would have shown on it. For an obstacle, its own height or depth.
  float size_m;
  /// The standard deviation of ground's height, or of an obstacle's place.
  float noise_m;
  float underside_m = 0;  ///< Of an obstacle that hangs above the ground.
};

/// What is known of a cell.
enum class CellState : std::uint8_t { kUnknown, kInferredGround, kInferredObstacle, kGround, kObstacle };

/// The terrain's height with its variance, and the evidence for and against driving on it, in square cells that are
/// fused over many looks. It takes memory only where something was seen.
///
/// A mark shows at once, and stays until ground is measured in its place, well enough to have shown it. A mark that was
/// placed only roughly must be confirmed by the next look. What is inferred fades unless it is inferred again.
class ElevationMap {
 public:
  struct Cell {
    float height_m = NAN;
    float variance_m2 = 0;
    float mark_size_m = 0;
    float mark_underside_m = 0;
    float belief = 0;  ///< Of what is inferred: from -1 for an obstacle to 1 for ground.
    float odometer_m = 0;
    std::uint32_t look = 0;  ///< The last that touched it.
    std::uint8_t mark_hits = 0;
    bool mark_is_rough = false;
    bool ground = false;
    bool ground_is_coarse = false;  ///< Measured too noisily to rule out a kerb.
  };

  /// Where a look was taken from, in the map's frame.
  struct Viewpoint {
    TerrainPoint position;
    float highest_rise;  ///< The top of the view, as rise over distance.
    /// Ground is only inferred where a step this high would not have shown on it.
    float coarsest_step_m;
  };

  using Index = std::array<std::int32_t, 2>;

  explicit ElevationMap(float resolution_m) : resolution_m_(resolution_m) {}

  float resolution_m() const { return resolution_m_; }
  Index index_of(float x, float y) const {
    return {static_cast<std::int32_t>(std::floor(x / resolution_m_)),
            static_cast<std::int32_t>(std::floor(y / resolution_m_))};
  }

  void fuse(std::span<const Sighting> sightings, const Viewpoint& viewpoint);

  /// Adds to the distance travelled, and forgets what was last seen over `memory_m` ago, or lies further away than
  /// `radius_m`. Odometry drifts, so old cells are no longer where they were put.
  void travel(float distance_m, const TerrainPoint& position, float memory_m, float radius_m);
  /// For when the way here is in doubt. Marks stay, since they can only make the robot more careful.
  void forget_ground();

  /// Gives each cell that is not unknown.
  void for_each_cell(const std::function<void(Index, CellState, const Cell&)>& visit) const;

 private:
  static constexpr int kTileBits = 4;
  static constexpr int kTileSide = 1 << kTileBits;

  struct Tile {
    Index corner;
    float odometer_m = 0;
    std::array<Cell, std::size_t{kTileSide} * kTileSide> cells;
    /// For the look that is being fused: the sighting that counts in each cell.
    std::array<const Sighting*, std::size_t{kTileSide} * kTileSide> sightings{};
    bool touched = false;
  };

  Tile& tile_at(Index index);
  void draw(const Sighting& sighting);
  void update(Cell& cell, const Sighting& sighting, Index index, const Viewpoint& viewpoint) const;
  CellState state_of(const Cell& cell) const;
  float belief_of(const Cell& cell) const;

  float resolution_m_;
  float odometer_m_ = 0;
  float memory_m_ = HUGE_VALF;
  std::uint32_t look_ = 0;
  std::unordered_map<std::uint64_t, std::unique_ptr<Tile>> tiles_;
  Tile* last_tile_ = nullptr;
};

}  // namespace terracut
