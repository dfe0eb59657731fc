#pragma once

#include <opencv2/core/affine.hpp>

#include "terracut/camera/ground_map.hpp"

namespace terracut {

/// A frame's map as a costmap takes it, with what was measured kept apart from what was inferred.
/// As it is made, it knows nothing.
struct Costmap {
  using Grid = cv::Mat_<std::int8_t>;
  /// As in ROS's OccupancyGrid. Appearance is never free of cost, and never lethal.
  enum Cost : std::int8_t { kUnseen = -1, kFree = 0, kInferredGround = 20, kInferredObstacle = 90, kOccupied = 100 };

  bool found_ground = false;
  double resolution_m = 0.05;
  /// Columns go with x from 0, and rows with y from lowest_y_m, in the ground frame.
  Grid occupancy = Grid(GroundMap::kCells, GroundMap::kCells, kUnseen);
  Grid inferred_cost = occupancy.clone();
  /// Measured points in the camera's optical frame, one for each cell. Ground has no obstacle before it, so a ray to it
  /// clears none. A drop is an obstacle at its near edge.
  std::vector<cv::Vec3f> ground, obstacles;
  cv::Affine3d camera_from_ground{cv::Matx33d(0, -1, 0, 0, 0, -1, 1, 0, 0), {}};

  double lowest_y_m() const { return -resolution_m * GroundMap::kCells / 2; }
  /// The rotation of camera_from_ground, as x, y, z and w.
  std::vector<double> quaternion() const;
  /// One in the same place that knows nothing.
  Costmap unknown() const { return {.resolution_m = resolution_m, .camera_from_ground = camera_from_ground}; }
};

/// Throws InputError if the range has no metres.
Costmap make_costmap(const Segmentation& segmentation, const Robot& robot, const MapOptions& options = {});

}  // namespace terracut
