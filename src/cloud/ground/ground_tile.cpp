#include "ground/ground_tile.hpp"

#include <cmath>

namespace terracut {
namespace {

/// Floats hold multiples of the step exactly, so two tiles see the same differences between the points that they share.
float in_steps(double metres) {
  constexpr double kFurthestM = 1e6;
  constexpr double kRounder = 0x1.8p52 * Triangulation::kStepM;  // Adding this leaves no bits below the step.
  return static_cast<float>(std::clamp(metres, -kFurthestM, kFurthestM) + kRounder - kRounder);
}

TerrainPoint sweep_point(const Position& position) {
  return {in_steps(position[0]), in_steps(position[1]), in_steps(position[2])};
}

bool may_be_sweep(std::size_t points, ScanKind kind) {
  return kind == ScanKind::kSweep || (kind == ScanKind::kAuto && points <= kMostSweepPoints);
}

SweepGround ground_of(std::span<const TerrainPoint> points, ScanKind kind) {
  return kind == ScanKind::kSweep || looks_like_sweep(points) ? find_sweep_ground(points) : SweepGround();
}

}  // namespace

std::vector<GroundTile> GroundTile::plan(TiledCloud& cloud, double side_m) {
  const auto side = static_cast<std::int64_t>(side_m / cloud.layout().bucket_m);
  std::vector<GroundTile> tiles;
  for (const TiledCloud::Area& area : cloud.plan({.side = std::max<std::int64_t>(side, 1)}))
    tiles.push_back({cloud, area});
  return tiles;
}

GroundTile::GroundTile(const TiledCloud& cloud, const TiledCloud::Area& area)
    : cloud_(&cloud), area_(area), core_(cloud.bounds()) {
  const double bucket = cloud.layout().bucket_m;
  const double overlap = buckets_in(TerrainTile::kReachM) * bucket;
  for (int axis = 0; axis < 2; ++axis) {
    const double low = static_cast<double>(area.low[axis]) * bucket;
    const double high = static_cast<double>(area.high[axis] + 1) * bucket;
    core_.low[axis] = std::max(core_.low[axis], low);
    core_.high[axis] = std::min(core_.high[axis], high);
    const double first = std::max(low - overlap, cloud.bounds_with_context().low[axis]);
    const double last = std::min(high + overlap, cloud.bounds_with_context().high[axis]);
    origin_[axis] = std::floor(first / TerrainTile::kAlignmentM) * TerrainTile::kAlignmentM;
    size_m_[axis] = static_cast<int>(last - origin_[axis]) + 2;
  }
}

int GroundTile::buckets_in(double metres) const {
  return static_cast<int>(std::ceil(metres / cloud_->layout().bucket_m));
}

TerrainPoint GroundTile::local(const Position& position) const {
  return {in_steps(position[0] - origin_[0]), in_steps(position[1] - origin_[1]), in_steps(position[2])};
}

void GroundTile::for_each_part(double around_m, const Visit& visit) const {
  std::vector<TerrainPoint> points;
  cloud_->for_each_part(area_, buckets_in(around_m), [&](const Tile& part) {
    points.resize(part.points.size());
    std::ranges::transform(part.cloud.positions, points.begin(), [&](const Position& at) { return local(at); });
    visit(part, points);
  });
}

TerrainTile GroundTile::for_filter() const {
  return {size_m_[0], size_m_[1], [this](const auto& visit) {
            for_each_part(TerrainTile::kReachM,
                          [&](const Tile&, std::span<const TerrainPoint> points) { visit(points); });
          }};
}

PointKind kind_in(const SweepGround& sweep, std::size_t point) {
  constexpr float kNoiseDepthM = 1;
  if (sweep.ground[point] != 0) return PointKind::kGround;
  return sweep.height_m[point] < -kNoiseDepthM ? PointKind::kLowNoise : PointKind::kOther;
}

SweepGround ground_if_sweep(const Cloud& cloud, ScanKind kind) {
  if (!may_be_sweep(cloud.positions.size(), kind)) return {};
  std::vector<TerrainPoint> points(cloud.positions.size(), {NAN, NAN, NAN});
  for (std::size_t at = 0; at < points.size(); ++at) {
    if (cloud.usable(at)) points[at] = sweep_point(cloud.positions[at]);
  }
  return ground_of(points, kind);
}

SweepGround ground_if_sweep(const TiledCloud& cloud, ScanKind kind) {
  if (!may_be_sweep(cloud.size_with_context(), kind)) return {};
  std::vector<TerrainPoint> points(cloud.size_with_context(), {NAN, NAN, NAN});
  cloud.for_each_part(cloud.area_of(cloud.bounds()), 0, [&](const Tile& part) {
    for (std::size_t at = 0; at < part.points.size(); ++at)
      points[part.points[at]] = sweep_point(part.cloud.positions[at]);
  });
  return ground_of(points, kind);
}

}  // namespace terracut
