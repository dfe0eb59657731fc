#pragma once

#include <functional>

#include "terracut/stream/sensor.hpp"

namespace terracut {

/// A frame that is not read yet, so that any thread can do that.
struct PendingFrame {
  std::string name;
  /// Throws InputError for a bad frame, and leaves what it had read by then.
  std::function<void(RawFrame&)> read;
};

/// Where raw frames come from: a folder, a video or a bag.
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
  /// The files and folders that it reads. The first holds the left images.
  virtual std::vector<Path> inputs() const = 0;
  /// Whether its range is in pixels, which only a baseline turns into metres.
  virtual bool needs_baseline() const = 0;
  /// Whether it is KITTI's grey pair, and not its colour one.
  virtual bool is_grey_pair() const { return false; }
  /// Those of its left camera, if each frame has a file.
  virtual std::vector<Path> image_files() const { return {}; }
  virtual std::optional<RosCamera> ros_camera() const { return std::nullopt; }
};

/// What is not given is looked for in the recording.
struct RecordingOptions {
  /// Folders, within the recording or anywhere. For a bag, they are topics.
  Path left, right, rgb, depth, disparity, lidar;
  /// A file of poses, or "none". For a bag, it may also be an Odometry topic or a frame on TF.
  Path poses;
  /// How far apart in time two messages of a bag may be, and still be one frame.
  double pair_within_s = 0.02;
  /// Opens ROS bags, which the Python package can.
  std::function<std::unique_ptr<FrameSource>(const Path&, const RecordingOptions&)> open_bag;
};

class Trajectory;

/// A folder of frames, a side-by-side video or a bag, with its calibration and its poses.
class Recording {
 public:
  /// Throws InputError at once if it is none of these, or if its cameras are swapped.
  explicit Recording(const Path& path, const RecordingOptions& options = {}, const SensorOptions& sensor = {});
  ~Recording();

  std::optional<PendingFrame> next();
  /// Any thread may call this. It throws InputError for a bad frame, and `left_size` is then that of its image, if that
  /// could be read.
  Frame load(const PendingFrame& pending, cv::Size* left_size = nullptr) const;

  const FrameSource& source() const { return *source_; }
  /// All that it reads, which no output may replace.
  std::vector<Path> inputs() const;
  /// False if it is known beforehand that its range has no metres.
  bool has_metres() const { return !source_->needs_baseline() || sensor_.has_baseline(); }
  /// What the user should know of its calibration, or empty.
  std::string caveat() const { return sensor_.caveat(source_->needs_baseline()); }
  /// Why its poses.txt is not used, or empty.
  const std::string& poses_caveat() const { return poses_caveat_; }
  bool has_pose_file() const { return trajectory_ != nullptr; }

 private:
  void find_poses(const Path& path, const Path& given);

  std::unique_ptr<FrameSource> source_;
  Sensor sensor_;
  Path pose_file_;
  std::unique_ptr<const Trajectory> trajectory_;
  std::string poses_caveat_;
  std::optional<PendingFrame> first_;
};

/// A .bag, .db3 or .mcap file, or a ROS 2 bag's folder.
bool is_bag(const Path& path);
/// Whether it is a bag, a video, or a folder with a folder of left or colour images.
bool is_recording(const Path& path, const RecordingOptions& options = {});

}  // namespace terracut
