#pragma once

#include <span>

#include "terracut/camera/sensor/frame.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

/// Which cameras to take from a file that has several.
struct CalibrationHints {
  bool grey_pair = false;  ///< Of KITTI's four cameras.
  cv::Size image;          ///< A ZED's file has each resolution, and KITTI's has raw and rectified cameras.
};

struct Calibration {
  std::string layout;
  Rig rig;
  std::optional<double> metres_per_depth_unit;
  /// Why the rig has no baseline although the file has two cameras, and what was guessed of its lenses, or empty.
  std::string baseline_caveat, lens_caveat;
};

/// Whether the name could be that of a calibration.
bool is_calibration_file(const Path& path);

/// Takes one file; or the left and the right camera's; or OpenCV's intrinsics and extrinsics. The layouts are those of
/// KITTI, ROS, OpenCV, Kalibr, EuRoC, ORB-SLAM, ZED, BoofCV and Middlebury. Throws InputError, which names the file.
Calibration read_calibration(std::span<const Path> paths, const CalibrationHints& hints = {});
/// The same from their contents.
Calibration parse_calibration(std::span<const std::string> texts, const CalibrationHints& hints = {});

/// In KITTI's odometry layout.
std::string encode_calibration(const Rig& rig);

}  // namespace terracut
