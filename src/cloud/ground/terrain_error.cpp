#include "terracut/cloud/terrain_error.hpp"

#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <cmath>
#include <optional>
#include <utility>

#include "terracut/base/error.hpp"
#include "terracut/terrain/triangulation.hpp"

namespace terracut {
namespace {

constexpr double kBucketM = 8;
/// Tiles overlap by 16 m, so triangles up to about that size are the same as without tiles.
constexpr TileLimits kLimits{.points = 4'000'000, .side = 256, .overlap = 2};

float distance_to_nearest(const Triangulation& surface, float x, float y) {
  thread_local std::vector<int> near;
  surface.natural_neighbours(x, y, near);
  for (const int corner : surface.corners_at(x, y)) near.push_back(corner);
  std::erase(near, Triangulation::kOutside);
  float squared = HUGE_VALF;
  for (const int at : near) {
    const TerrainPoint& point = surface.points()[at];
    squared = std::min(squared, (point.x - x) * (point.x - x) + (point.y - y) * (point.y - y));
  }
  return std::sqrt(squared);
}

}  // namespace

void HeightErrors::add(double error_m) {
  add({1, std::abs(error_m) > kBlunderM, error_m, error_m * error_m, std::abs(error_m)});
}

void HeightErrors::add(const HeightErrors& other) {
  *this = {count + other.count, blunders + other.blunders, sum + other.sum, squares + other.squares,
           std::max(largest, other.largest)};
}

double HeightErrors::mean() const { return sum / static_cast<double>(count); }
double HeightErrors::rmse() const { return std::sqrt(squares / static_cast<double>(count)); }

/// Both surfaces in one tile, which has a cell of the grid at its origin.
struct TerrainComparison::Pair {
  Window core;
  std::optional<Triangulation> reference, ground;
  std::vector<std::int64_t> numbers;  ///< Of the reference's points, or -1 outside the core.
};

TerrainComparison::TerrainComparison(std::unique_ptr<SpillFile> spill_file)
    : cloud_({.bucket_m = kBucketM}, std::move(spill_file)) {}

void TerrainComparison::add_reference(std::vector<Position> positions) {
  require(reference_points_ == cloud_.size(), "the reference must come before the ground");
  reference_points_ += positions.size();
  cloud_.add({std::move(positions)});
}

void TerrainComparison::add_ground(std::vector<Position> positions) { cloud_.add({std::move(positions)}); }

void TerrainComparison::for_each_tile(const std::function<void(const Pair&)>& visit, const Progress& progress) {
  if (cloud_.bounds().empty()) return;
  for (const TiledCloud::Area& area : cloud_.plan(kLimits)) {
    progress.check();
    const auto metres = [](std::int64_t buckets) { return static_cast<double>(buckets) * kBucketM; };
    Pair pair{
        Window::over(metres(area.low[0]), metres(area.low[1]), metres(area.high[0] + 1), metres(area.high[1] + 1), 1)};
    std::vector<TerrainPoint> reference;
    std::vector<TerrainPoint> ground;
    cloud_.for_each_part(area, kLimits.overlap, [&](const Tile& part) {
      for (std::size_t at = 0; at < part.points.size(); ++at) {
        const auto& [x, y, z] = part.cloud.positions[at];
        const bool is_reference = std::cmp_less(part.points[at], reference_points_);
        (is_reference ? reference : ground)
            .push_back({static_cast<float>(x - metres(area.low[0])), static_cast<float>(y - metres(area.low[1])),
                        static_cast<float>(z)});
        if (is_reference) pair.numbers.push_back(part.core[at] != 0 ? part.points[at] : -1);
      }
    });
    if (reference.empty() || ground.empty()) continue;
    tbb::parallel_invoke([&] { pair.reference.emplace(std::move(reference)); },
                         [&] { pair.ground.emplace(std::move(ground)); });
    visit(pair);
  }
}

Raster TerrainComparison::errors_on_grid(const Progress& progress) {
  constexpr float kNearReferenceM = 3;
  Raster errors;
  const auto compare = [&](const Pair& pair) {
    Grid<float> values(static_cast<int>(pair.core.width), static_cast<int>(pair.core.height), NAN);
    tbb::parallel_for(0, values.height, [&](int row) {
      for (int column = 0; column < values.width; ++column) {
        const float x = static_cast<float>(column) + 0.5F;
        const float y = static_cast<float>(row) + 0.5F;
        const std::array<int, 3> corners = pair.reference->corners_at(x, y);
        if (std::ranges::min(corners) != Triangulation::kOutside &&
            distance_to_nearest(*pair.reference, x, y) < kNearReferenceM)
          values.at(column, row) = pair.ground->height_at(x, y) - pair.reference->height_at(x, y, corners);
      }
    });
    errors.write(pair.core, values);
  };
  for_each_tile(compare, progress);
  return errors;
}

std::vector<float> TerrainComparison::errors_at_reference(const Progress& progress) {
  constexpr float kNearGroundM = 10;
  std::vector<float> errors(reference_points_, NAN);
  const auto compare = [&](const Pair& pair) {
    for (std::size_t at = 0; at < pair.numbers.size(); ++at) {
      const auto [x, y, z] = pair.reference->points()[at];
      if (pair.numbers[at] >= 0 && distance_to_nearest(*pair.ground, x, y) < kNearGroundM)
        errors[pair.numbers[at]] = pair.ground->height_at(x, y) - z;
    }
  };
  for_each_tile(compare, progress);
  return errors;
}

}  // namespace terracut
