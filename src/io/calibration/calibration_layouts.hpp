#pragma once

#include <opencv2/core/affine.hpp>

#include "calibration/entries.hpp"
#include "terracut/io/calibration_file.hpp"

namespace terracut {

/// One camera, as a file states it.
struct StatedCamera {
  Lens lens;
  cv::Size size;
  Numbers projection;  ///< Empty, or 3x4, after the lens's rectification.
  /// From the camera to any frame that it shares with the other.
  cv::Affine3d pose;
};

struct StatedCameras {
  std::string layout;
  StatedCamera left;
  std::optional<StatedCamera> right;
  /// Nothing if the layout has no fixed unit of length.
  std::optional<double> metres_per_unit = 1;
  std::optional<double> metres_per_depth_unit;
  bool lens_guessed = false;
  /// As in Calibration.
  std::optional<cv::Affine3d> camera_from_lidar;
  cv::Affine3d camera_from_reference = cv::Affine3d::Identity();
};

/// Tells the layout of one or two files by their entries, and reads it. Throws InputError.
StatedCameras read_layout(std::span<const Entries> files, const CalibrationHints& hints);

/// An empty `model` is told from the coefficients.
Lens opencv_lens(const Numbers& matrix, const Numbers& distortion, const std::string& model, const Numbers& rotation);

/// Works out the rectified rig. Throws InputError.
Calibration calibration_of(const StatedCameras& cameras, const CalibrationHints& hints);

}  // namespace terracut
