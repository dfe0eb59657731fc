#pragma once

#include "common/inputs.hpp"
#include "outputs/output_folder.hpp"
#include "terracut/io/video_file.hpp"
#include "terracut/jobs/run.hpp"

namespace terracut {

/// Writes the files that a run was asked for, frame by frame.
class FrameOutputs {
 public:
  /// Throws ArgumentError for an unknown kind, and OutputError if one cannot be written.
  FrameOutputs(const RunOptions& options, const Recording& recording, const Progress& progress);

  Path report() const { return options_.out / "report.html"; }

  /// Any number of threads may call this at once. It returns the frame for the video, if there is to be one.
  cv::Mat3b write(const std::string& name, const cv::Mat& image, const CameraResult& result);
  /// For a bad frame.
  void write_unknown(const std::string& name, cv::Size size);

  /// These take their turn.
  void add_in_order(const std::string& name, const CameraResult& result, const cv::Mat3b& video_frame);
  void finish();
  void write_site(const GroundMap& site);
  void write_report(std::string_view html);

 private:
  const RunOptions& options_;
  Origin origin_;
  OutputFolder folder_;
  std::optional<VideoWriter> video_;
  std::unique_ptr<ResultSink> bag_, viewer_;
};

}  // namespace terracut
