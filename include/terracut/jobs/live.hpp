#pragma once

#include "terracut/io/model_file.hpp"
#include "terracut/jobs/run.hpp"
#include "terracut/stream/rig_finder.hpp"

namespace terracut {

/// A Segmenter that is set up as `run` would set it up, for frames that come from the caller instead of from files.
class LiveCamera {
 public:
  /// Of the options, it takes all but the recording and the outputs. `model` replaces the one that they name.
  explicit LiveCamera(const RunOptions& options, std::optional<CameraModel> model = {});

  /// The frame needs no rig, and its depth and disparity may be in the units that files have.
  Segmentation process(Frame frame);
  /// Takes a calibration from camera_info messages, unless the options have one.
  void set_camera_infos(const std::vector<std::string>& texts, bool rectified);

  Segmenter& segmenter() { return segmenter_; }

 private:
  RecordingOptions layout_;
  std::unique_ptr<RigFinder> rigs_;
  Segmenter segmenter_;
};

}  // namespace terracut
