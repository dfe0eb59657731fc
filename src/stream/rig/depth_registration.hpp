#pragma once

#include "terracut/stream/sensor.hpp"

namespace terracut {

/// Redraws a depth camera's image as the colour camera beside it would have measured it.
class DepthRegistration {
 public:
  /// Null for depth that is aligned already. Throws InputError if it is not, and too little is known to register it.
  static std::shared_ptr<const DepthRegistration> where_needed(const RosCamera& camera);

  DepthRegistration(const Rig& depth_rig, const cv::Affine3d& colour_from_depth);

  /// Both are in metres. What the depth camera does not see is 0.
  cv::Mat1f apply(const cv::Mat1f& depth_m, const std::optional<Rig>& colour, cv::Size colour_size) const;

 private:
  Rig depth_rig_;
  cv::Affine3f colour_from_depth_;
  cv::Mat2f rays_;  ///< For each depth pixel, x and y at a depth of 1.
};

}  // namespace terracut
