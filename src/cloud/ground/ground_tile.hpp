#pragma once

#include "terracut/cloud/ground.hpp"
#include "terracut/terrain/sweep.hpp"

namespace terracut {

/// One area of a tiled cloud, in the local frame that the terrain part works in. The cloud must outlive it.
class GroundTile {
 public:
  /// Points this far around the area are judged too, so that surfaces join up across its border.
  static constexpr double kMarginM = 32;

  static std::vector<GroundTile> plan(TiledCloud& cloud, double side_m);

  using Visit = std::function<void(const Tile& part, std::span<const TerrainPoint> points)>;
  /// Gives the points of the area, and at least `around_m` beyond it.
  void for_each_part(double around_m, const Visit& visit) const;
  /// With all the overlap that the filter needs. This object must outlive the result.
  TerrainTile for_filter() const;

  TerrainPoint local(const Position& position) const;
  Position world(const TerrainPoint& point) const { return {origin_[0] + point.x, origin_[1] + point.y, point.z}; }
  /// The part of the cloud's bounds that lies in the area.
  const Bounds& core() const { return core_; }

 private:
  GroundTile(const TiledCloud& cloud, const TiledCloud::Area& area);
  int buckets_in(double metres) const;

  const TiledCloud* cloud_;
  TiledCloud::Area area_;
  Bounds core_;
  std::array<double, 2> origin_{};
  std::array<int, 2> size_m_{};
};

/// The ground of a cloud that is one sweep, by point number. Empty for a survey.
SweepGround ground_if_sweep(const Cloud& cloud, ScanKind kind);
/// The same for a cloud whose adding has ended.
SweepGround ground_if_sweep(const TiledCloud& cloud, ScanKind kind);

PointKind kind_in(const SweepGround& sweep, std::size_t point);

}  // namespace terracut
