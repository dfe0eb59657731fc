#include "terracut/cloud/ground.hpp"

#include <tbb/parallel_for.h>

#include <cmath>

#include "ground/surfaces.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// A tile's rasters are at most about this many cells wide, which bounds their memory.
constexpr double kMostTileCells = 1600;

void add_tile(const GroundTile& tile, const SweepGround& sweep, const TerrainProducts& products, Terrain& terrain,
              const Progress& progress) {
  const bool survey = sweep.ground.empty();
  std::optional<GroundFilter> filter;
  if (survey) filter.emplace(tile.for_filter(), progress);
  std::optional<TileSurfaces> surfaces;
  if (products.heights || products.terrain) surfaces.emplace(tile, terrain.terrain.cell_m(), products.surface);
  tile.for_each_part(surfaces ? GroundTile::kMarginM : 0, [&](const Tile& part, std::span<const TerrainPoint> points) {
    progress.check();
    std::vector<PointKind> kinds = filter ? filter->classify(points) : std::vector<PointKind>(points.size());
    for (std::size_t at = 0; at < points.size(); ++at) {
      if (!survey) kinds[at] = kind_in(sweep, part.points[at]);
      if (part.core[at] != 0) terrain.kinds[part.points[at]] = kinds[at];
    }
    if (surfaces) surfaces->add(points, kinds);
  });
  if (!surfaces) return;

  const std::vector<TerrainPoint> coarse = filter ? filter->surface().points() : std::vector<TerrainPoint>();
  filter.reset();
  const Triangulation ground = surfaces->triangulate_ground(coarse);
  if (products.terrain) {
    surfaces->write_rasters(ground, terrain);
    find_suspects(tile, ground, terrain.suspects);
  }
  if (!products.heights || !survey) return;
  tile.for_each_part(0, [&](const Tile& part, std::span<const TerrainPoint> points) {
    tbb::parallel_for(std::size_t{0}, points.size(), [&](std::size_t at) {
      if (part.core[at] != 0)
        terrain.heights_m[part.points[at]] = points[at].z - ground.height_at(points[at].x, points[at].y);
    });
  });
}

}  // namespace

void TerrainOptions::validate() const {
  constexpr double kLeastTileM = 64;
  constexpr double kMostTileM = 2048;
  require(!resolution_m || (resolution_m >= kFinestM && resolution_m <= kCoarsestM),
          "the resolution must be from {} to {} m, not {}", kFinestM, kCoarsestM, resolution_m.value_or(0));
  require(tile_m >= kLeastTileM && tile_m <= kMostTileM, "the tile size must be from {} to {} m, not {}", kLeastTileM,
          kMostTileM, tile_m);
}

TileLayout terrain_layout() { return {.bucket_m = GroundTile::kMarginM, .context_m = TerrainTile::kReachM}; }

double resolution_for(double points_per_m2, double unit_m) {
  constexpr std::array kRoundSizes = {0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 250.0, 500.0, 1000.0, 2000.0};
  const double wanted = std::clamp(2 / std::sqrt(points_per_m2), 0.25, 10.0);
  const double best =
      std::ranges::min(kRoundSizes, {}, [&](double size) { return std::abs(std::log(size * unit_m / wanted)); });
  return std::clamp(best * unit_m, TerrainOptions::kFinestM, TerrainOptions::kCoarsestM);
}

double density_of(TiledCloud& cloud) {
  double area = 0;
  for (const GroundTile& tile : GroundTile::plan(cloud, cloud.layout().bucket_m))
    area += (tile.core().high[0] - tile.core().low[0]) * (tile.core().high[1] - tile.core().low[1]);
  return static_cast<double>(cloud.size()) / std::max(area, 1.0);
}

Terrain find_terrain(TiledCloud& cloud, const TerrainProducts& products, const TerrainOptions& options,
                     const Progress& progress) {
  options.validate();
  require(products.terrain || !products.surface, "a surface model needs a terrain model");
  const double resolution = options.resolution_m ? *options.resolution_m : resolution_for(density_of(cloud));
  const std::vector<GroundTile> tiles = GroundTile::plan(cloud, std::min(options.tile_m, kMostTileCells * resolution));
  const SweepGround sweep = ground_if_sweep(cloud, options.kind);

  const Raster coarse(TileSurfaces::coarse_cell_m(resolution));
  Terrain terrain{std::vector<PointKind>(cloud.size()), {}, Raster(resolution), Raster(resolution), coarse, coarse};
  if (products.heights) {
    terrain.heights_m = sweep.height_m;
    terrain.heights_m.resize(cloud.size(), NAN);
  }
  for (std::size_t at = 0; at < tiles.size(); ++at) {
    add_tile(tiles[at], sweep, products, terrain, progress);
    if (tiles.size() > 1) progress.advance("tiles", at + 1, tiles.size());
  }
  return terrain;
}

Terrain find_terrain(const Cloud& cloud, const TerrainProducts& products, const TerrainOptions& options,
                     const Progress& progress) {
  cloud.validate();
  options.validate();
  // A robot has no time to sort each sweep into tiles.
  if (SweepGround sweep = products.terrain ? SweepGround() : ground_if_sweep(cloud, options.kind);
      !sweep.ground.empty()) {
    Terrain terrain;
    terrain.kinds.resize(sweep.ground.size());
    for (std::size_t at = 0; at < terrain.kinds.size(); ++at) {
      if (cloud.usable(at)) terrain.kinds[at] = kind_in(sweep, at);
    }
    if (products.heights) terrain.heights_m = std::move(sweep.height_m);
    return terrain;
  }
  TiledCloud tiled(terrain_layout());
  tiled.add(cloud);
  return find_terrain(tiled, products, options, progress);
}

}  // namespace terracut
