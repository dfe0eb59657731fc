#pragma once

#include <array>
#include <functional>
#include <memory>

#include "terracut/camera/sensor/frame.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

/// A frame that is not read yet, so that any thread can do that.
struct PendingFrame {
  std::string name;
  /// Throws InputError for a bad frame, and leaves what it had read by then.
  std::function<void(Frame&)> load;
};

class FrameSource {
 public:
  virtual ~FrameSource() = default;

  /// Nothing at the end.
  virtual std::optional<PendingFrame> next() = 0;
  /// 0 if it is not known.
  virtual std::size_t size() const = 0;
  /// Whether one of its frames may have this name. Unless they have names of their own, frames are numbered.
  virtual bool may_name(const std::string& frame) const {
    return frame.size() >= 6 && frame.find_first_not_of("0123456789") == std::string::npos;
  }
  /// How many images it has passed over for want of a partner.
  virtual std::size_t dropped() const { return 0; }
  /// The files and folders that it reads, which no output may replace.
  virtual std::vector<Path> inputs() const = 0;
  /// False if it is known beforehand that its range has no metres.
  virtual bool has_metres() const { return true; }
  /// What the user should know before it runs, or empty.
  virtual std::string caveat() const { return {}; }
};

/// What is not given is looked for in the recording.
struct RecordingOptions {
  /// Folders, within the recording or anywhere.
  Path left, right, rgb, depth, disparity;
  std::vector<Path> calibration;
  /// In place of those files: the text of one or two camera_info messages, as YAML or JSON.
  std::vector<std::string> camera_infos;
  /// The images are rectified already, whatever lenses the calibration has.
  bool rectified = false;
  std::optional<std::array<double, 4>> intrinsics;  ///< fx, fy, cx, cy.
  std::optional<double> baseline_m;
  std::optional<double> metres_per_depth_unit;

  /// How far apart in time two messages of a bag may be, and still be one frame.
  double pair_within_s = 0.02;
  /// Opens ROS bags, which the Python package can. For a bag, the folders above are topics.
  std::function<std::unique_ptr<FrameSource>(const Path&, const RecordingOptions&)> open_bag;

  void validate() const;
};

/// A .bag, .db3 or .mcap file, or a ROS 2 bag's folder.
bool is_bag(const Path& path);

/// Whether it is a bag, a video, or a folder with a folder of left or colour images.
bool is_recording(const Path& path, const RecordingOptions& options = {});

/// Opens a folder of stereo pairs, a folder of colour and depth or disparity images, or a side-by-side video.
/// Throws InputError at once if it is none of these.
std::unique_ptr<FrameSource> open_recording(const Path& path, const RecordingOptions& options = {});

}  // namespace terracut
