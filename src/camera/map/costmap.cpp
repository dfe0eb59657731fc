#include "terracut/camera/map/costmap.hpp"

namespace terracut {
namespace {

/// From 0 to 1: how near the ground around a cell comes to the robot's limits.
double hardship_at(const GroundMap& map, cv::Point cell, const Robot& robot) {
  // Slope is taken over about a small robot's width, in which noise averages out.
  constexpr double kHalfSpanM = 0.2;
  // Ground within this share of the limits costs nothing, so that noise does not bend a path.
  constexpr double kEasyShare = 0.4;
  const int reach = std::max(1, cvRound(kHalfSpanM / map.resolution_m));
  if (!cv::Rect(reach, reach, map.cells.cols - 2 * reach, map.cells.rows - 2 * reach).contains(cell)) return 0;
  cv::Vec2d rise;
  double bump = 0;
  for (const cv::Point step : {cv::Point(reach, 0), cv::Point(0, reach)}) {
    const double before = map.heights_m(cell - step);
    const double after = map.heights_m(cell + step);
    if (std::isnan(before + after)) continue;
    rise[step.x == 0] = after - before;
    bump = std::max(bump, std::abs(map.heights_m(cell) - (before + after) / 2));
  }
  const double slope = cv::norm(rise) / (2 * reach * map.resolution_m);
  const double share = std::max(slope / std::tan(robot.slope_degrees * CV_PI / 180), bump / robot.step_m);
  return std::clamp((share - kEasyShare) / (1 - kEasyShare), 0.0, 1.0);
}

}  // namespace

Costmap Costmap::of(const GroundMap& map, const Robot& robot) {
  Costmap costmap{map.resolution_m, map.origin_m, Grid(map.cells.size(), kUnseen), Grid(map.cells.size(), kUnseen)};
  for (int row = 0; row < map.cells.rows; ++row) {
    for (int column = 0; column < map.cells.cols; ++column) {
      const cv::Point cell(column, map.cells.rows - 1 - row);
      const auto state = static_cast<CellState>(map.states(cell));
      std::int8_t& cost = costmap.costs(row, column);
      if (state == CellState::kUnknown) continue;
      if (state < CellState::kGround) {
        cost = costmap.inferred_costs(row, column) =
            state == CellState::kInferredGround ? kInferredGround : kInferredObstacle;
        continue;
      }
      const bool free = state == CellState::kGround;
      cost =
          static_cast<std::int8_t>(free ? cvRound(int{kHardestGround} * hardship_at(map, cell, robot)) : int{kLethal});
      const cv::Point2d middle = map.middle_of(cell);
      (free ? costmap.ground : costmap.obstacles).emplace_back(cv::Vec3d(middle.x, middle.y, map.heights_m(cell)));
    }
  }
  return costmap;
}

}  // namespace terracut
