#pragma once

/// The ground of a whole cloud, and the terrain that it gives. terrain/ground_filter.hpp has the method.

#include <optional>

#include "terracut/base/progress.hpp"
#include "terracut/cloud/tiles.hpp"
#include "terracut/terrain/ground_filter.hpp"
#include "terracut/terrain/raster.hpp"

namespace terracut {

enum class ScanKind {
  kAuto,    ///< A sweep if the points crowd around the origin as a sweep's do, and otherwise a survey.
  kSurvey,  ///< Airborne, drone, photogrammetric or mobile.
  kSweep,   ///< One turn of a lidar that is at the origin.
};

struct TerrainOptions {
  static constexpr double kFinestM = 0.02;
  static constexpr double kCoarsestM = 30;

  ScanKind kind = ScanKind::kAuto;
  /// The size of the rasters' cells. By default it follows the density.
  std::optional<double> resolution_m;
  /// The side of the tiles that are worked on in turn, which sets the memory.
  double tile_m = 768;

  void validate() const;
};

/// What to make, beside each point's kind.
struct TerrainProducts {
  bool heights = false;
  /// The terrain model, with the checks on it.
  bool terrain = false;
  /// The surface model too.
  bool surface = false;
};

/// A place where the terrain may be wrong.
struct Suspect {
  enum Kind {
    kSpike,  ///< A ground point that stands above all its neighbours.
    kPit,
    kStep,  ///< The top of a sheer drop: a quay or a cliff, or else a roof that was taken for ground.
  };
  Kind kind;
  Position position;
  float size_m;
};

struct Terrain {
  /// For each point. One that is not usable has the kind 0, and a height of NaN.
  std::vector<PointKind> kinds;
  std::vector<float> heights_m;

  Raster terrain;  ///< The height of the ground at each cell's middle.
  Raster surface;  ///< The highest point in each cell that is not noise. It is never below the terrain.
  /// On coarser cells: ground points per square metre, and the distance to the nearest one.
  Raster ground_density;
  Raster ground_gap_m;
  std::vector<Suspect> suspects;
};

TileLayout terrain_layout();

/// A round size of cell, in the file's units, that holds about four points at that density. Returns it in metres.
double resolution_for(double points_per_m2, double unit_m = 1);
/// Of a cloud whose adding has ended. Wide empty parts of its extent do not count.
double density_of(TiledCloud& cloud);

/// Throws InputError if no point is usable.
Terrain find_terrain(TiledCloud& cloud, const TerrainProducts& products, const TerrainOptions& options = {},
                     const Progress& progress = {});
Terrain find_terrain(const Cloud& cloud, const TerrainProducts& products = {}, const TerrainOptions& options = {},
                     const Progress& progress = {});

}  // namespace terracut
