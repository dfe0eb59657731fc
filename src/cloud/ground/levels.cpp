#include "ground/levels.hpp"

#include <tbb/parallel_for.h>

#include <cmath>

#include "ground/ground_tile.hpp"

namespace terracut {
namespace {

/// Where no ground was found, heights are from the origin.
Levels levels_of(SweepGround sweep) {
  Levels levels;
  for (std::size_t at = 0; at < sweep.ground.size(); ++at) levels.kinds.push_back(kind_in(sweep, at));
  std::ranges::replace_if(sweep.height_m, [](float height) { return std::isnan(height); }, 0.0F);
  levels.heights_m = std::move(sweep.height_m);
  return levels;
}

}  // namespace

Levels Levels::of(const Cloud& cloud, const Progress& progress) {
  if (SweepGround sweep = ground_if_sweep(cloud, ScanKind::kAuto); !sweep.ground.empty())
    return levels_of(std::move(sweep));
  TiledCloud tiled(terrain_layout());
  tiled.add(cloud);
  return of(tiled, progress);
}

Levels Levels::of(TiledCloud& cloud, const Progress& progress) {
  const std::vector<GroundTile> tiles = GroundTile::plan(cloud, TerrainOptions().tile_m);
  if (SweepGround sweep = ground_if_sweep(cloud, ScanKind::kAuto); !sweep.ground.empty())
    return levels_of(std::move(sweep));
  Levels levels{std::vector<PointKind>(cloud.size_with_context()), std::vector<float>(cloud.size_with_context())};
  for (const GroundTile& tile : tiles) {
    const GroundFilter filter(tile.for_filter(), progress);
    tile.for_each_part(cloud.layout().bucket_m, [&](const Tile& part, std::span<const TerrainPoint> points) {
      progress.check();
      const std::vector<PointKind> kinds = filter.classify(points);
      tbb::parallel_for(std::size_t{0}, points.size(), [&](std::size_t at) {
        const std::int64_t point = part.points[at];
        if (part.core[at] == 0 && levels.kinds[point] != PointKind::kUnjudged) return;
        const float height = points[at].z - filter.surface().height_at(points[at].x, points[at].y);
        levels.kinds[point] = kinds[at];
        // A tile with no ground at all keeps its shape.
        levels.heights_m[point] =
            std::isnan(height) ? static_cast<float>(points[at].z - cloud.bounds().low[2]) : height;
      });
    });
  }
  return levels;
}

Levels Levels::select(std::span<const std::int64_t> points) const {
  Levels chosen;
  for (const std::int64_t point : points.first(empty() ? 0 : points.size())) {
    chosen.kinds.push_back(kinds[point]);
    chosen.heights_m.push_back(heights_m[point]);
  }
  return chosen;
}

}  // namespace terracut
