#include "terracut/stream/recording.hpp"

#include "sources/sources.hpp"
#include "sources/trajectory.hpp"
#include "terracut/io/video_file.hpp"

namespace terracut {
namespace fs = std::filesystem;
namespace {

bool holds_messages(const Path& file) {
  return extension_of(file) == ".bag" || extension_of(file) == ".db3" || extension_of(file) == ".mcap";
}

std::unique_ptr<FrameSource> open_source(const Path& path, const RecordingOptions& options) {
  require(options.pair_within_s >= 0, "--pair-within cannot be negative");
  require(options.lidar.empty() || (options.right.empty() && options.depth.empty() && options.disparity.empty()),
          "range comes from one sensor, so --lidar cannot go with --right, --depth or --disparity");
  if (!fs::exists(path)) throw InputError("{}: no such file or folder", path.string());
  if (is_bag(path) && !options.open_bag) {
    throw MissingLibrary(
        "{}: bags are read by terracut's Python package. Install it with 'pip install .' in the source folder, and use "
        "the terracut command that it brings",
        path.string());
  }
  if (is_bag(path)) {
    require(options.disparity.empty(), "--disparity is for folders, and {} is a bag", path.string());
    return options.open_bag(path, options);
  }
  require(options.pair_within_s == RecordingOptions().pair_within_s, "--pair-within is for bags, and {} is none",
          path.string());
  if (!fs::is_directory(path) && is_video_file(path)) {
    for (const Path* folder :
         {&options.left, &options.right, &options.rgb, &options.depth, &options.disparity, &options.lidar})
      require(folder->empty(), "{} is a video, so it has no folder {}", path.string(), folder->string());
    return open_video(path);
  }
  std::unique_ptr<FrameSource> source = fs::is_directory(path) ? open_folder(path, options) : nullptr;
  if (source) return source;
  throw InputError(
      "{} is not a recording. That is a folder with left/ and right/ (or KITTI's image_2/ and image_3/), "
      "or with rgb/ and depth/ or disparity/, or a side-by-side video. --left, --right, --rgb and "
      "--depth name other folders",
      path.string());
}

}  // namespace

Recording::Recording(const Path& path, const RecordingOptions& options, const SensorOptions& sensor)
    : source_(open_source(path, options)),
      sensor_(sensor, fs::is_directory(path) && !is_bag(path) ? path : Path(),
              {.grey_pair = source_->is_grey_pair(), .needs_baseline = source_->needs_baseline()},
              source_->image_files()) {
  about_file(path, [&] {
    if (const std::optional<RosCamera> camera = source_->ros_camera()) sensor_.describe(*camera);
    if (!options.lidar.empty()) sensor_.camera_from_lidar();
  });
  require(!sensor.baseline_m || sensor_.has_lens(), "--baseline needs the focal length too: give --intrinsics");
  find_poses(path, options.poses);

  first_ = source_->next();
  try {
    RawFrame raw{first_ ? first_->name : ""};
    if (first_) first_->read(raw);
    sensor_.check(raw);
  } catch (const SwappedCameras& error) {
    throw InputError("{}: {}", path.string(), error.what());
  } catch (const InputError&) {
    return;  // A bad frame is reported in its turn.
  }
}

Recording::~Recording() = default;

void Recording::find_poses(const Path& path, const Path& given) {
  if (given == "none" || (is_bag(path) && !fs::is_regular_file(given))) return;
  pose_file_ = given.empty() ? path / "poses.txt" : given;
  if (!given.empty() && fs::is_directory(path) && !fs::exists(given) && fs::exists(path / given))
    pose_file_ = path / given;
  if (given.empty() && !fs::exists(pose_file_)) return;
  try {
    trajectory_ = std::make_unique<Trajectory>(read_poses(pose_file_), sensor_.camera_from_reference());
  } catch (const InputError& error) {
    if (!given.empty()) throw;
    poses_caveat_ = fmt::format("{}. So maps have no memory. --poses none leaves that file out", error.what());
  }
}

std::optional<PendingFrame> Recording::next() { return first_ ? std::exchange(first_, std::nullopt) : source_->next(); }

Frame Recording::load(const PendingFrame& pending, cv::Size* left_size) const {
  RawFrame raw{pending.name};
  const auto note_size = [&] {
    if (left_size != nullptr) *left_size = raw.left.pixels.size();
  };
  try {
    pending.read(raw);
  } catch (const InputError&) {
    note_size();
    throw;
  }
  note_size();
  if (trajectory_) raw.pose = trajectory_->pose_of(raw.name, raw.time_s);
  return sensor_.frame_of(raw);
}

std::vector<Path> Recording::inputs() const {
  std::vector<Path> paths = source_->inputs();
  std::ranges::copy(sensor_.calibration_files(), std::back_inserter(paths));
  if (trajectory_) paths.push_back(pose_file_);
  return paths;
}

bool is_bag(const Path& path) {
  if (!fs::is_directory(path)) return holds_messages(path);
  // A recorder that is killed leaves no metadata.yaml.
  const auto is_ros2_part = [](const Path& file) { return holds_messages(file) && extension_of(file) != ".bag"; };
  return !has_image_folder(path, {}) && (fs::exists(path / "metadata.yaml") || !list_files(path, is_ros2_part).empty());
}

bool is_recording(const Path& path, const RecordingOptions& options) {
  if (is_bag(path)) return true;
  return fs::is_directory(path) ? has_image_folder(path, options) : is_video_file(path);
}

}  // namespace terracut
