#pragma once

#include <opencv2/core/affine.hpp>
#include <span>

#include "terracut/camera/sensor/frame.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

/// Which cameras to take from a file that has several.
struct CalibrationHints {
  bool grey_pair = false;  ///< Of KITTI's four cameras.
  cv::Size image;          ///< A ZED's file has each resolution, and KITTI's has raw and rectified cameras.
  /// Whether a baseline that is zero or negative is an error. If not, the lenses are read and the rig has no baseline.
  bool needs_baseline = true;
};

struct Calibration {
  std::string layout;
  Rig rig;
  std::optional<double> metres_per_depth_unit;
  /// Why the rig has no baseline although the file has two cameras, and what was guessed of its lenses, or empty.
  std::string baseline_caveat, lens_caveat;
  /// The rectified left camera from the lidar, if the file says where that is, as KITTI's Tr or Tr_velo_to_cam does.
  std::optional<cv::Affine3d> camera_from_lidar;
  /// The rectified left camera from the camera whose poses come with the recording. That is camera 0 for KITTI, and the
  /// left camera itself for other layouts.
  cv::Affine3d camera_from_reference = cv::Affine3d::Identity();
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
