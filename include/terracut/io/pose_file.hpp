#pragma once

#include <opencv2/core/affine.hpp>
#include <optional>
#include <span>

#include "terracut/io/files.hpp"

namespace terracut {

struct StampedPose {
  std::string stamp;  ///< A time or a frame's name. Empty in KITTI's layout, which has one row for each frame.
  cv::Affine3d world_from_camera;
};

/// Reads TUM's rows of `stamp x y z qx qy qz qw`, or KITTI's of 12 numbers. Throws InputError, which names the file.
std::vector<StampedPose> read_poses(const Path& path);
std::vector<StampedPose> parse_poses(std::string_view text);

/// From x, y, z and a quaternion's x, y, z and w, or from the 12 numbers of a 3x4 matrix. Nothing if they are no pose.
std::optional<cv::Affine3d> pose_from_numbers(std::span<const double> numbers);

}  // namespace terracut
