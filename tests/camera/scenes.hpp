#pragma once

#include <opencv2/core.hpp>

#include "terracut/camera/ground_map.hpp"
#include "terracut/jobs/world.hpp"

namespace terracut {

/// A small robot's depth camera.
inline const Rig kSmallRig{300, 300, 211.5, 119.5, 0, {424, 240}};
inline const Viewpoint kSmallRobot{{0, 0, 0.5}, 10};

inline Block floor_between(double near, double far, double height = 0) {
  return {{near, -30, height - 1}, {far, 30, height}, {120, 125, 130}, true};
}
inline Block wall_at(double distance) { return {{distance, -30, -2}, {distance + 1, 30, 5}, {70, 90, 190}}; }

struct Shot {
  Frame frame;
  Rendering rendering;

  explicit Shot(const World& world, const Viewpoint& viewpoint = kSmallRobot, const Rig& rig = kSmallRig)
      : rendering(render(world, rig, viewpoint)) {
    frame = {.left = rendering.image, .rig = rig};
    if (rig.baseline_m == 0) {
      frame.depth_m = rendering.depth_m.clone();
    } else {
      frame.right =
          render(world, rig, {viewpoint.position - cv::Vec3d(0, rig.baseline_m, 0), viewpoint.pitch_down_degrees})
              .image;
    }
  }

  /// The pixels of one true code, between two depths.
  cv::Mat where(MaskCode code, double near = 0, double far = 1e9) const {
    return (rendering.truth == code) & (rendering.depth_m >= near) & (rendering.depth_m < far);
  }
};

/// NaN if the region is empty, which fails any comparison.
inline double share(const cv::Mat1b& codes, int code, const cv::Mat& region) {
  return 1.0 * cv::countNonZero((codes == code) & region) / cv::countNonZero(region);
}

inline int cell(const GroundMap& map, double x_m, double y_m) { return map.cells(map.cell_at(x_m, y_m)); }

inline int count_cells(const GroundMap& map, GroundMap::Cell kind, double near, double far, double right, double left) {
  return cv::countNonZero(map.cells(cv::Rect(map.cell_at(near, left), map.cell_at(far, right))) == kind);
}

}  // namespace terracut
