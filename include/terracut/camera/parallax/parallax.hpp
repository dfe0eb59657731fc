#pragma once

#include <deque>
#include <opencv2/core/affine.hpp>

#include "terracut/camera/teacher/ground_plane.hpp"

namespace terracut {

/// What the camera's own motion shows of the scene past its range sensor, in square cells of the fine grid.
///
/// It takes the scene to stand still and the poses to be right, so all that follows from it counts as inferred.
struct Parallax {
  int cell_px = 0;          ///< Fine pixels along the side of a cell. 0 if there is no parallax.
  cv::Mat1f inverse_depth;  ///< In 1 / m. 0 where no match is certain.
  cv::Mat1f noise;          ///< Its standard deviation.
  /// MaskCodes: an obstacle where the matches stand upright, and ground where they recede as level ground does.
  cv::Mat1b codes;

  /// The same codes on the grid of the network's nodes.
  cv::Mat1b codes_at_nodes(cv::Size nodes) const;
};

/// Matches each frame with an earlier one that was taken from far enough away.
class ParallaxMeter {
 public:
  /// `world_from_camera` is of the rectified camera. What lies higher than `clearance_m` is of no interest.
  Parallax measure(const WorkingImage& image, const RangeImage& range, const GroundFix& ground,
                   const cv::Affine3d& world_from_camera, double clearance_m);

 private:
  struct Keyframe {
    cv::Mat1b grey;
    cv::Affine3d world_from_camera;
  };

  void keep(const Keyframe& frame, double camera_height_m);
  const Keyframe* partner_for(const cv::Affine3d& world_from_camera, double camera_height_m) const;

  std::deque<Keyframe> keyframes_;  ///< The newest is first.
};

}  // namespace terracut
