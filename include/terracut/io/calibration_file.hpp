#pragma once

#include <span>

#include "terracut/camera/frame.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

/// Which two of KITTI's four cameras took the images.
enum class KittiPair { kColour, kGrey };

/// Whether the name could be that of a calibration.
bool is_calibration_file(const Path& path);

/// Reads one KITTI calibration of any layout, or the ROS camera_info of one camera or of a left and a right one.
/// Throws InputError, which names the file.
Rig read_calibration(std::span<const Path> paths, KittiPair pair = KittiPair::kColour);

/// In KITTI's odometry layout.
std::string encode_calibration(const Rig& rig);

}  // namespace terracut
