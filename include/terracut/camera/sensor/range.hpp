#pragma once

#include "terracut/camera/sensor/frame.hpp"
#include "terracut/camera/sensor/working_image.hpp"

namespace terracut {

enum class RangeSource { kStereo, kDepth, kLidar };

/// Range on the fine grid of a working image, whichever sensor gave it. It is kept as disparity, in which planes
/// stay planes and noise is the same at every distance. Depth cameras get a nominal baseline.
struct RangeImage {
  cv::Mat1f disparity;  ///< 0 for none. Empty for a frame without range.
  Rig rig;              ///< In fine pixels.
  /// Without a calibration the lens is a guess, and lengths are in baselines.
  bool metric = false;
  int step = 1;  ///< As in the working image.

  RangeSource source = RangeSource::kStereo;
  /// Empty, or MaskCodes that the sensor itself settles: a lidar's ground and obstacles, and what is too close to
  /// measure.
  cv::Mat1b known;
  cv::Mat1b hidden;  ///< Empty, or non-zero where the camera sees the robot itself, or nothing at all.
  /// The standard deviation of disparity that the sensor is never trusted to beat.
  float least_noise_px = 0.05F;
  double nearest_m = 0;       ///< That stereo can match, or 0.
  double limit_m = HUGE_VAL;  ///< All beyond it was discarded.

  double depth_at(double disparity_px) const { return rig.fx * rig.baseline_m / disparity_px; }
};

/// Drops all range beyond `max_range_m`. Throws InputError for a frame whose parts do not fit each other, or for a
/// range limit without the calibration that gives it meaning.
RangeImage measure_range(const Frame& frame, const WorkingImage& image, std::optional<double> max_range_m);

enum class Pairing { kAsStated, kRectifiedAlready, kSwapped };

/// Whether a stereo pair matches clearly better in another way than its frame says. Nothing if it matches badly in
/// every way, as with a covered lens.
std::optional<Pairing> find_pairing(const Frame& frame);

}  // namespace terracut
