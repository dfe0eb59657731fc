#pragma once

#include "terracut/camera/ground_map.hpp"

namespace terracut {

/// A map as a planner takes it, in the layout of ROS's OccupancyGrid: columns go with x, and rows with y.
struct Costmap {
  using Grid = cv::Mat_<std::int8_t>;
  /// Only what was measured is free or lethal.
  enum Cost : std::int8_t {
    kUnseen = -1,
    kFree = 0,
    kInferredGround = 20,
    kHardestGround = 60,  ///< Measured ground costs up to this, as it nears the robot's slope or step.
    kInferredObstacle = 90,
    kLethal = 100,
  };

  double resolution_m = 0;
  cv::Point2d origin_m;
  Grid costs;
  Grid inferred_costs;  ///< The same where it is inferred, and unseen elsewhere.
  /// Measured cells, in the map's frame.
  std::vector<cv::Vec3f> ground, obstacles;

  static Costmap of(const GroundMap& map, const Robot& robot);
};

}  // namespace terracut
