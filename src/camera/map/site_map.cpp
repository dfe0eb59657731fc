#include "terracut/camera/map/site_map.hpp"

namespace terracut {

void SiteMap::add(const ElevationMap& memory, const cv::Affine3d& world_from_memory) {
  const double size = memory.resolution_m();
  if (tiles_.empty()) resolution_m_ = size;
  Place last{};
  cv::Mat1b* tile = nullptr;
  bool marks = false;
  const auto keep = [&](ElevationMap::Index index, CellState state, const ElevationMap::Cell& cell) {
    // A mark that was placed only roughly may yet lapse, and would stay here for ever.
    if (state < CellState::kGround || (state == CellState::kObstacle) != marks ||
        (state == CellState::kObstacle && cell.mark_is_rough && cell.mark_hits == 1))
      return;
    const cv::Vec3d middle =
        world_from_memory * cv::Vec3d((index[0] + 0.5) * size, (index[1] + 0.5) * size, 0) / resolution_m_;
    const Place place = {static_cast<std::int64_t>(std::floor(middle[0] / kTileSide)),
                         static_cast<std::int64_t>(std::floor(middle[1] / kTileSide))};
    if (tile == nullptr || place != last) tile = &tiles_[last = place];
    if (tile->empty()) *tile = cv::Mat1b::zeros(kTileSide, kTileSide);
    const auto within = [&](int axis) {
      return std::min(static_cast<int>(middle[axis] - static_cast<double>(place[axis] * kTileSide)), kTileSide - 1);
    };
    (*tile)(within(1), within(0)) = static_cast<std::uint8_t>(state);
  };
  // Marks go last, since two turned cells may share one here.
  memory.for_each_cell(keep);
  marks = true;
  memory.for_each_cell(keep);
}

std::optional<GroundMap> SiteMap::map() const {
  constexpr std::int64_t kLongestSide = 4000;
  if (tiles_.empty()) return std::nullopt;
  Place low = tiles_.begin()->first;
  Place high = low;
  for (const auto& [place, tile] : tiles_) {
    low = {std::min(low[0], place[0]), std::min(low[1], place[1])};
    high = {std::max(high[0], place[0] + 1), std::max(high[1], place[1] + 1)};
  }
  const std::int64_t factor = (std::max(high[0] - low[0], high[1] - low[1]) * kTileSide - 1) / kLongestSide + 1;
  const auto cell_of = [&](std::int64_t tile, int within, int axis) {
    return static_cast<int>(((tile - low[axis]) * kTileSide + within) / factor);
  };
  GroundMap map = GroundMap::unknown(resolution_m_ * static_cast<double>(factor),
                                     {cell_of(high[0], -1, 0) + 1, cell_of(high[1], -1, 1) + 1});
  map.origin_m = cv::Point2d(static_cast<double>(low[0]), static_cast<double>(low[1])) *
                 (kTileSide * map.resolution_m / static_cast<double>(factor));
  for (const auto& [place, tile] : tiles_) {
    for (int y = 0; y < kTileSide; ++y) {
      for (int x = 0; x < kTileSide; ++x) {
        if (tile(y, x) != 0)
          map.put({cell_of(place[0], x, 0), map.cells.rows - 1 - cell_of(place[1], y, 1)},
                  static_cast<CellState>(tile(y, x)), NAN);
      }
    }
  }
  return map;
}

}  // namespace terracut
