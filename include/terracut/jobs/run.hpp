#pragma once

#include "terracut/camera/ground_map.hpp"
#include "terracut/jobs/summary.hpp"
#include "terracut/stream/pipeline.hpp"
#include "terracut/stream/recording.hpp"

namespace terracut {

/// The things that a run can write for each frame.
std::vector<std::string> output_kinds();

/// Takes the result of each good frame, in order.
class ResultSink {
 public:
  virtual ~ResultSink() = default;
  virtual void add(const std::string& frame, const CameraResult& result) = 0;
  /// Without this, it leaves nothing behind.
  virtual void finish() = 0;
};

struct RunOptions {
  Path recording;
  RecordingOptions layout;
  Path out;
  std::vector<std::string> write = {"mask", "overlay"};

  Path save;
  CameraOptions camera;
  /// For the kind "bag", which the Python package can write.
  std::function<std::unique_ptr<ResultSink>(const Path&)> open_bag_writer;
  /// Shows each frame as it comes, which the Python package can.
  bool view = false;
  std::function<std::unique_ptr<ResultSink>()> open_viewer;
  /// Passes over the recording. Outputs come from the last.
  int epochs = 1;

  bool writes(std::string_view kind) const { return std::ranges::count(write, kind) > 0; }
};

/// Labels a recording frame by frame, learning as it goes, and writes the outputs and report.html.
/// If it is stopped, it saves the model and the report first, and then throws Cancelled.
Summary run(const RunOptions& options, const Progress& progress = {});

}  // namespace terracut
