#include "terracut/stream/recording.hpp"

#include <algorithm>
#include <map>

#include "checked_source.hpp"
#include "pairing.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/io/video_file.hpp"
#include "terracut/stream/rig_finder.hpp"

namespace terracut {
namespace fs = std::filesystem;
namespace {

enum class Partner { kRight, kDepth, kDisparity };

struct Folders {
  Path images;
  Path partners;
  Partner partner = Partner::kRight;
  bool grey_pair = false;
};

Path folder_in(const Path& recording, const Path& given, std::initializer_list<std::string_view> usual) {
  Path folder = given.empty() || !fs::is_directory(recording / given) ? given : recording / given;
  if (!given.empty() && !fs::is_directory(folder))
    throw InputError("{}: it has no folder {}", recording.string(), given.string());
  for (const std::string_view name : usual) folder = folder.empty() ? find_folder(recording, name) : folder;
  return !folder.empty() && fs::is_directory(folder / "data") ? folder / "data" : folder;
}

Folders find_folders(const Path& recording, const RecordingOptions& options) {
  const Path left = folder_in(recording, options.left, {"left", "image_2", "image_02"});
  const Path right = folder_in(recording, options.right, {"right", "image_3", "image_03"});
  const Path rgb = folder_in(recording, options.rgb, {"rgb", "color"});
  const Path depth = folder_in(recording, options.depth, {"depth"});
  const Path disparity = folder_in(recording, options.disparity, {"disparity"});
  const Path& colour = rgb.empty() || (options.rgb.empty() && !options.left.empty()) ? left : rgb;
  const bool stereo =
      !left.empty() && !right.empty() && options.depth.empty() && options.disparity.empty() && options.rgb.empty();
  if (stereo) return {left, right};
  if (!depth.empty() && options.disparity.empty()) return {colour, depth, Partner::kDepth};
  if (!colour.empty()) return {colour, disparity, Partner::kDisparity};
  const Path cameras = fs::is_directory(recording / "mav0") ? recording / "mav0" : recording;
  return {folder_in(cameras, {}, {"image_0", "image_00", "cam0"}),
          folder_in(cameras, {}, {"image_1", "image_01", "cam1"}), Partner::kRight, true};
}

class FolderSource : public FrameSource {
 public:
  FolderSource(const Path& recording, Folders folders, const RecordingOptions& options)
      : folders_(std::move(folders)),
        images_(list_files(folders_.images, is_image_file)),
        partners_(pair_up(images_, list_files(folders_.partners, is_image_file))),
        rigs_(options, recording, folders_.grey_pair) {
    if (images_.empty()) throw InputError("{}: the folder has no JPEG, PNG or TIFF images", folders_.images.string());
    if (std::ranges::all_of(partners_, &Path::empty)) {
      throw InputError("{}: no image here has the name or the time of one in {}", folders_.partners.string(),
                       folders_.images.string());
    }
    for (const Path& image : images_) {
      if (const auto [other, fresh] = names_.emplace(image.stem(), image); !fresh) {
        throw InputError("{} and {} are two frames of the same name", other->second.string(), image.string());
      }
    }
  }

  std::optional<PendingFrame> next() override {
    if (next_ == images_.size()) return std::nullopt;
    const std::size_t index = next_++;
    return PendingFrame{images_[index].stem().string(), [this, index](Frame& frame) { load(index, frame); }};
  }

  std::size_t size() const override { return images_.size(); }
  bool may_name(const std::string& frame) const override { return names_.contains(frame); }

  std::vector<Path> inputs() const override { return rigs_.files_and({folders_.images, folders_.partners}); }

  bool has_metres() const override { return folders_.partner == Partner::kDepth || rigs_.has_baseline(); }

  std::string caveat() const override { return rigs_.caveat(folders_.partner == Partner::kDepth); }

 private:
  void load(std::size_t index, Frame& frame) const {
    frame.left = read_picture(images_[index]);
    const Path& partner = partners_[index];
    if (partner.empty()) throw InputError("{} has no image for it", folders_.partners.string());
    if (folders_.partner == Partner::kRight) frame.right = read_picture(partner);
    about_file(partner, [&] {
      if (folders_.partner == Partner::kDepth) frame.depth_m = rigs_.depth_in(read_image(partner));
      if (folders_.partner == Partner::kDisparity) frame.disparity = RigFinder::disparity_in(read_image(partner));
    });
    frame.rig = rigs_.rig_for(frame.left.size(), images_[index].stem().string());
  }

  Folders folders_;
  std::vector<Path> images_;
  std::vector<Path> partners_;
  std::map<Path, Path> names_;
  RigFinder rigs_;
  std::size_t next_ = 0;
};

class VideoSource : public FrameSource {
 public:
  VideoSource(const Path& path, const RecordingOptions& options)
      : path_(path), rigs_(options), reader_(path), waiting_(reader_.next()) {
    if (waiting_.empty()) throw InputError("{}: the video has no frames", path.string());
  }

  std::optional<PendingFrame> next() override {
    const cv::Mat3b both = waiting_.empty() ? reader_.next() : std::exchange(waiting_, cv::Mat3b());
    if (both.empty()) return std::nullopt;
    return PendingFrame{fmt::format("{:06}", next_++), [this, both](Frame& frame) {
                          const int half = both.cols / 2;
                          frame = {.left = both.colRange(0, half), .right = both.colRange(both.cols - half, both.cols)};
                          frame.rig = rigs_.rig_for(frame.left.size());
                        }};
  }

  std::size_t size() const override { return 0; }
  bool has_metres() const override { return rigs_.has_baseline(); }
  std::string caveat() const override { return rigs_.caveat(false); }

  std::vector<Path> inputs() const override { return rigs_.files_and({path_}); }

 private:
  Path path_;
  RigFinder rigs_;
  VideoReader reader_;
  cv::Mat3b waiting_;
  std::size_t next_ = 0;
};

}  // namespace

void RecordingOptions::validate() const {
  require(baseline_m.value_or(1) > 0, "the baseline must be above 0 metres");
  require(pair_within_s >= 0, "the time between partners cannot be negative");
  require(metres_per_depth_unit.value_or(1) > 0, "the depth scale must be above 0");
  require(!intrinsics || ((*intrinsics)[0] > 0 && (*intrinsics)[1] > 0), "focal lengths must be above 0");
}

bool is_bag(const Path& path) {
  const auto holds_messages = [](const Path& file) {
    return extension_of(file) == ".bag" || extension_of(file) == ".db3" || extension_of(file) == ".mcap";
  };
  return fs::is_directory(path) ? fs::exists(path / "metadata.yaml") && find_folders(path, {}).images.empty()
                                : holds_messages(path);
}

bool is_recording(const Path& path, const RecordingOptions& options) {
  if (is_bag(path)) return true;
  return fs::is_directory(path) ? !find_folders(path, options).images.empty() : is_video_file(path);
}

std::unique_ptr<FrameSource> open_recording(const Path& path, const RecordingOptions& options) {
  options.validate();
  if (!fs::exists(path)) throw InputError("{}: no such file or folder", path.string());
  if (is_bag(path) && !options.open_bag) {
    throw MissingLibrary(
        "{}: bags are read by terracut's Python package. Install it with 'pip install .' in the source folder, and use "
        "the terracut command that it brings",
        path.string());
  }
  if (is_bag(path)) return checked(options.open_bag(path, options), path);
  if (!fs::is_directory(path) && is_video_file(path))
    return checked(std::make_unique<VideoSource>(path, options), path);
  Folders folders = fs::is_directory(path) ? find_folders(path, options) : Folders();
  if (folders.images.empty() || folders.partners.empty()) {
    throw InputError(
        "{} is not a recording. That is a folder with left/ and right/ (or KITTI's image_2/ and image_3/), "
        "or with rgb/ and depth/ or disparity/, or a side-by-side video. --left, --right, --rgb and "
        "--depth name other folders",
        path.string());
  }
  return checked(std::make_unique<FolderSource>(path, std::move(folders), options), path);
}

}  // namespace terracut
