#pragma once

/// The ground filter for surveys. It needs only positions.
///
/// The lowest point of each square metre is a candidate. A cascade of small networks judges the candidates, each
/// against the ground that the one before found, and the last one ends with a minimum cut. Those that pass are
/// triangulated, and one more network judges every point against that surface.

#include <functional>
#include <memory>

#include "terracut/base/progress.hpp"
#include "terracut/network/network.hpp"
#include "terracut/terrain/triangulation.hpp"

namespace terracut {

/// The values are the ASPRS codes.
enum class PointKind : std::uint8_t { kUnjudged = 0, kOther = 1, kGround = 2, kLowNoise = 7, kHighNoise = 18 };

struct GroundModel {
  struct Stage {
    Standardiser standardiser;
    Network network;
  };
  std::vector<Stage> cascade;
  Stage points;

  /// The weights that come with terracut.
  static const GroundModel& built_in();
};

/// Points that can be gone through many times, so that they need not fit in memory.
struct TerrainTile {
  /// Tiles whose origins are multiples of this judge the points that they share alike, given kReachM of overlap.
  static constexpr int kAlignmentM = 64;
  static constexpr int kReachM = 128;

  /// Points have x from 0 to below `width_m`, y likewise, and a finite z.
  int width_m = 0;
  int height_m = 0;
  /// Gives all points to its argument, in parts.
  std::function<void(const std::function<void(std::span<const TerrainPoint>)>&)> for_each_part;

  /// For points that are in memory, which must outlive it.
  static TerrainTile of(std::span<const TerrainPoint> points);
};

/// The ground of one tile. Its memory follows the tile's area, and not the number of points. The result is the same on
/// any number of threads.
class GroundFilter {
 public:
  explicit GroundFilter(const TerrainTile& tile, const Progress& progress = {},
                        const GroundModel& model = GroundModel::built_in());
  ~GroundFilter();

  /// For any of the tile's points.
  std::vector<PointKind> classify(std::span<const TerrainPoint> points) const;
  /// Through the lowest ground point of each square metre.
  const Triangulation& surface() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace terracut
