#pragma once

#include <map>
#include <mutex>

#include "terracut/io/calibration_file.hpp"
#include "terracut/stream/recording.hpp"

namespace terracut {

/// Gives each frame its rig: from the options, or else from what lies in the recording. Any thread may ask.
class RigFinder {
 public:
  /// `folder` is empty for a recording that has none. Throws InputError for a calibration that cannot be read.
  explicit RigFinder(const RecordingOptions& options, const Path& folder = {}, bool grey_pair = false);

  bool has_lens() const { return options_.intrinsics || shared_ || !of_frame_.empty(); }
  bool has_baseline() const {
    return options_.baseline_m || (shared_ && shared_->rig.baseline_m > 0) || !of_frame_.empty();
  }
  /// What is guessed or missing, for frames with depth or without, or empty.
  std::string caveat(bool depth) const;
  /// The depth in metres that an image of 16 bits or floats stands for. Throws InputError for any other.
  cv::Mat1f depth_in(const cv::Mat& image) const;
  static cv::Mat1f disparity_in(const cv::Mat& image);

  std::optional<Rig> rig_for(cv::Size image, const std::string& frame = "") const;
  /// The files that it reads, after `others`.
  std::vector<Path> files_and(std::vector<Path> others) const;

 private:
  Calibration read(cv::Size image) const;

  RecordingOptions options_;
  bool grey_pair_;
  std::vector<Path> files_;
  std::optional<Calibration> shared_;
  std::map<std::string, Path> of_frame_;
  mutable std::mutex mutex_;
  mutable std::optional<std::pair<cv::Size, Rig>> last_;
};

/// The one or two files that hold the calibration in a folder, or none. A file stands for itself, and one of OpenCV's
/// intrinsics and extrinsics for both.
std::vector<Path> find_calibration(const Path& path);

/// The folder called `name` in any letter case, or empty.
Path find_folder(const Path& parent, std::string_view name);

}  // namespace terracut
