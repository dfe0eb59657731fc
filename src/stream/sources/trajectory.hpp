#pragma once

#include <map>

#include "terracut/camera/sensor/frame.hpp"
#include "terracut/io/pose_file.hpp"

namespace terracut {

/// Gives a recording's frames their poses from a file.
class Trajectory {
 public:
  /// `camera_from_reference` applies to KITTI's layout, which lists the poses of its camera 0.
  Trajectory(std::vector<StampedPose> poses, const cv::Affine3d& camera_from_reference);

  /// By the frame's name, or else by its time, between the poses on either side. KITTI's rows go by the frame's number.
  std::optional<Pose> pose_of(const std::string& name, std::optional<double> time_s) const;

 private:
  std::optional<Pose> at_time(double time_s) const;

  std::vector<StampedPose> poses_;
  cv::Affine3d reference_from_camera_;
  std::map<std::string, std::size_t> by_name_;
  std::map<double, std::size_t> by_time_;
  bool stamps_are_whole_ = true;
};

}  // namespace terracut
