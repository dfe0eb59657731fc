#include "ground/surfaces.hpp"

#include <tbb/parallel_for.h>

#include <cmath>

#include "terracut/terrain/morphology.hpp"

namespace terracut {
namespace {

/// However coarse the raster, heights above the ground need a vertex for each cell of this size.
constexpr double kCoarsestVertexCellM = 1;
/// The terrain model covers the cells of this size that hold a point, and gaps between them up to twice the radius
/// wide.
constexpr double kCoverCellM = 2;
constexpr int kCoverRadiusCells = 7;

constexpr TerrainPoint kNoPoint{0, 0, -HUGE_VALF};
bool exists(const TerrainPoint& point) { return point.z > -HUGE_VALF; }

Window window_over(const Bounds& box, double cell_m, double margin_m = 0) {
  return Window::over(box.low[0] - margin_m, box.low[1] - margin_m, box.high[0] + margin_m, box.high[1] + margin_m,
                      cell_m);
}

/// Sets each cell of the tile's own area to `value_at(its middle)`.
template <class ValueAt>
void fill(const GroundTile& tile, Raster& raster, ValueAt value_at) {
  const Window window = window_over(tile.core(), raster.cell_m());
  Grid<float> values(static_cast<int>(window.width), static_cast<int>(window.height));
  const auto middle = [&](std::int64_t cell) { return (static_cast<double>(cell) + 0.5) * raster.cell_m(); };
  tbb::parallel_for(0, values.height, [&](int row) {
    for (int column = 0; column < values.width; ++column)
      values.at(column, row) = value_at(tile.local({middle(window.column + column), middle(window.row + row), 0}));
  });
  raster.write(window, values);
}

std::vector<TerrainPoint> points_in(const Grid<TerrainPoint>& grid) {
  std::vector<TerrainPoint> points;
  std::ranges::copy_if(grid.values, std::back_inserter(points), exists);
  return points;
}

}  // namespace

template <class Value>
TileSurfaces::Layer<Value>::Layer(const GroundTile& tile, double cell, const Value& empty)
    : cell_m(cell),
      window(window_over(tile.core(), cell, GroundTile::kMarginM)),
      west(static_cast<double>(window.column) * cell - tile.world({})[0]),
      south(static_cast<double>(window.row) * cell - tile.world({})[1]),
      grid(static_cast<int>(window.width), static_cast<int>(window.height), empty) {}

template <class Value>
const Value* TileSurfaces::Layer<Value>::find(const TerrainPoint& point) const {
  const double column = (point.x - west) / cell_m;
  const double row = (point.y - south) / cell_m;
  if (column < 0 || row < 0 || column >= grid.width || row >= grid.height) return nullptr;
  return &grid.at(static_cast<int>(column), static_cast<int>(row));
}

double TileSurfaces::coarse_cell_m(double resolution_m) {
  return std::min(4 * resolution_m, TerrainOptions::kCoarsestM);
}

TileSurfaces::TileSurfaces(const GroundTile& tile, double resolution_m, bool with_surface)
    : tile_(tile),
      ground_(tile, std::min(resolution_m, kCoarsestVertexCellM), kNoPoint),
      ground_counts_(tile, coarse_cell_m(resolution_m), 0),
      occupied_(tile, kCoverCellM, 0) {
  if (with_surface) tops_.emplace(tile, resolution_m, kNoPoint);
}

void TileSurfaces::add(std::span<const TerrainPoint> points, std::span<const PointKind> kinds) {
  // Ties are broken by position, so that the points' order does not matter.
  const auto off_middle = [&](const TerrainPoint& point) {
    const auto off = [&](double metres) {
      const double cells = metres / ground_.cell_m;
      return std::abs(cells - static_cast<int>(cells) - 0.5);
    };
    return std::tuple(off(point.x - ground_.west) + off(point.y - ground_.south), point.z, point.x, point.y);
  };
  for (std::size_t at = 0; at < points.size(); ++at) {
    const TerrainPoint& point = points[at];
    if (kinds[at] != PointKind::kGround && kinds[at] != PointKind::kOther) continue;
    if (float* occupied = occupied_.find(point)) *occupied = 1;
    TerrainPoint* top = tops_ ? tops_->find(point) : nullptr;
    if (top != nullptr && std::tie(point.z, point.x, point.y) > std::tie(top->z, top->x, top->y)) *top = point;
    if (kinds[at] != PointKind::kGround) continue;
    if (float* count = ground_counts_.find(point)) ++*count;
    TerrainPoint* vertex = ground_.find(point);
    if (vertex != nullptr && (!exists(*vertex) || off_middle(point) < off_middle(*vertex))) *vertex = point;
  }
}

Triangulation TileSurfaces::triangulate_ground(std::span<const TerrainPoint> coarse) const {
  std::vector<TerrainPoint> vertices = points_in(ground_.grid);
  std::ranges::copy_if(coarse, std::back_inserter(vertices),
                       [&](const TerrainPoint& point) { return ground_.find(point) == nullptr; });
  return Triangulation(std::move(vertices));
}

void TileSurfaces::write_rasters(const Triangulation& ground, Terrain& terrain) const {
  Layer<float> covered = occupied_;
  dilate(covered.grid, kCoverRadiusCells + 1);
  erode(covered.grid, kCoverRadiusCells);
  const auto where_covered = [&](auto value_at) {
    return [&, value_at](const TerrainPoint& place) {
      const float* cover = covered.find(place);
      return cover != nullptr && *cover > 0 && !ground.points().empty() ? value_at(place) : NAN;
    };
  };
  const auto ground_at = [&](const TerrainPoint& place) { return ground.height_at(place.x, place.y); };
  fill(tile_, terrain.terrain, where_covered(ground_at));
  fill(tile_, terrain.ground_density, where_covered([&](const TerrainPoint& place) {
         return *ground_counts_.find(place) / static_cast<float>(ground_counts_.cell_m * ground_counts_.cell_m);
       }));
  fill(tile_, terrain.ground_gap_m, where_covered([&](const TerrainPoint& place) {
         float gap = HUGE_VALF;
         for (const int corner : ground.corners_at(place.x, place.y)) {
           if (corner == Triangulation::kOutside) continue;
           gap = std::min(gap, std::hypot(ground.points()[corner].x - place.x, ground.points()[corner].y - place.y));
         }
         return gap;
       }));
  if (!tops_) return;

  const Triangulation tops(points_in(tops_->grid));
  fill(tile_, terrain.surface, where_covered([&](const TerrainPoint& place) {
         const TerrainPoint& top = *tops_->find(place);
         return std::max(ground_at(place), exists(top) ? top.z : tops.height_at(place.x, place.y));
       }));
}

}  // namespace terracut
