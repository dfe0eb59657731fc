#pragma once

#include "terracut/io/calibration_file.hpp"

namespace terracut {

/// A ROS CameraInfo message. Its matrices are for the whole sensor at full resolution.
struct CameraInfo {
  cv::Size size;
  std::string distortion_model;
  std::vector<double> d;
  cv::Matx33d k, r;
  cv::Matx34d p;
  cv::Size binning;  ///< 0 means 1.
  cv::Rect roi;      ///< Empty for the whole sensor.

  bool operator==(const CameraInfo&) const = default;
};

/// For the images as they are published, which are cropped and binned. Throws InputError.
Calibration calibration_of(const CameraInfo& left, const std::optional<CameraInfo>& right = {},
                           const CalibrationHints& hints = {});

}  // namespace terracut
