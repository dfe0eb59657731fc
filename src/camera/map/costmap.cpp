#include "terracut/camera/map/costmap.hpp"

#include <opencv2/core.hpp>

namespace terracut {

std::vector<double> Costmap::quaternion() const {
  const cv::Vec3d turn = camera_from_ground.rvec();
  const double half = cv::norm(turn) / 2;
  const cv::Vec3d axis = cv::normalize(turn) * std::sin(half);
  return {axis[0], axis[1], axis[2], std::cos(half)};
}

Costmap make_costmap(const Segmentation& segmentation, const Robot& robot, const MapOptions& options) {
  const GroundMap map = make_map(segmentation, robot, options);
  Costmap costmap{.found_ground = segmentation.verdict.surface.has_value(), .resolution_m = map.resolution_m};
  if (!costmap.found_ground) return costmap;
  const GroundSurface& surface = *segmentation.verdict.surface;
  const cv::Matx33d turn = segmentation.rectified_from_raw.t() * surface.camera_from_ground();
  costmap.camera_from_ground = {turn, turn * cv::Vec3d(0, 0, -surface.camera_height())};

  for (int row = 0; row < GroundMap::kCells; ++row) {
    for (int column = 0; column < GroundMap::kCells; ++column) {
      const cv::Point cell(column, GroundMap::kCells - 1 - row);
      if (map.cells(cell) == GroundMap::kUnseen) continue;
      const bool free = map.cells(cell) == GroundMap::kFree;
      costmap.occupancy(row, column) = free ? Costmap::kFree : Costmap::kOccupied;
      if (map.evidence(cell) == GroundMap::kInferred)
        costmap.inferred_cost(row, column) = free ? Costmap::kInferredGround : Costmap::kInferredObstacle;
      if (map.evidence(cell) != GroundMap::kMeasured) continue;
      cv::Vec3f point = map.middle_of(cell);
      point[2] = surface.height_under(point);
      (free ? costmap.ground : costmap.obstacles).emplace_back(costmap.camera_from_ground * cv::Vec3d(point));
    }
  }
  return costmap;
}

}  // namespace terracut
