#include <algorithm>

#include "sources/pairing.hpp"
#include "sources/sources.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/stream/calibration_search.hpp"

namespace terracut {
namespace fs = std::filesystem;
namespace {

enum class Partner { kRight, kDepth, kDisparity, kLidar };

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
  if (!options.lidar.empty() && !colour.empty())
    return {colour, folder_in(recording, options.lidar, {}), Partner::kLidar};
  if (stereo) return {left, right};
  if (!depth.empty() && options.disparity.empty()) return {colour, depth, Partner::kDepth};
  if (!colour.empty()) return {colour, disparity, Partner::kDisparity};
  const Path cameras = fs::is_directory(recording / "mav0") ? recording / "mav0" : recording;
  return {folder_in(cameras, {}, {"image_0", "image_00", "cam0"}),
          folder_in(cameras, {}, {"image_1", "image_01", "cam1"}), Partner::kRight, true};
}

std::vector<cv::Vec3f> read_sweep(const Path& path) {
  const CloudFile file(path);
  std::vector<cv::Vec3f> points;
  const LabelledCloud sweep = file.read({.attributes = {}, .units = file.units({})});
  points.reserve(sweep.cloud.positions.size());
  for (const Position& position : sweep.cloud.positions) points.emplace_back(cv::Vec3d(position.data()));
  return points;
}

class FolderSource : public FrameSource {
 public:
  explicit FolderSource(Folders folders)
      : folders_(std::move(folders)),
        images_(list_files(folders_.images, is_image_file)),
        partners_(pair_up(images_, list_files(folders_.partners,
                                              folders_.partner == Partner::kLidar ? is_cloud_file : is_image_file))) {
    if (images_.empty()) throw InputError("{}: the folder has no JPEG, PNG or TIFF images", folders_.images.string());
    if (std::ranges::all_of(partners_, &Path::empty)) {
      throw InputError("{}: no file here has the name or the time of an image in {}", folders_.partners.string(),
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
    return PendingFrame{images_[index].stem().string(), [this, index](RawFrame& frame) { read(index, frame); }};
  }

  std::size_t size() const override { return images_.size(); }
  bool may_name(const std::string& frame) const override { return names_.contains(frame); }
  std::vector<Path> inputs() const override { return {folders_.images, folders_.partners}; }
  bool needs_baseline() const override {
    return folders_.partner == Partner::kRight || folders_.partner == Partner::kDisparity;
  }
  bool is_grey_pair() const override { return folders_.grey_pair; }
  std::vector<Path> image_files() const override { return images_; }

 private:
  void read(std::size_t index, RawFrame& frame) const {
    frame.left.pixels = read_image(images_[index]);
    const Path& partner = partners_[index];
    if (partner.empty()) throw InputError("{} has no file for it", folders_.partners.string());
    if (folders_.partner == Partner::kRight) frame.right.pixels = read_image(partner);
    if (folders_.partner == Partner::kDepth) frame.depth = read_image(partner);
    if (folders_.partner == Partner::kDisparity) frame.disparity = read_image(partner);
    if (folders_.partner == Partner::kLidar) frame.sweep = read_sweep(partner);
  }

  Folders folders_;
  std::vector<Path> images_;
  std::vector<Path> partners_;
  std::map<Path, Path> names_;
  std::size_t next_ = 0;
};

}  // namespace

bool has_image_folder(const Path& recording, const RecordingOptions& options) {
  return !find_folders(recording, options).images.empty();
}

std::unique_ptr<FrameSource> open_folder(const Path& recording, const RecordingOptions& options) {
  Folders folders = find_folders(recording, options);
  if (folders.images.empty() || folders.partners.empty()) return nullptr;
  return std::make_unique<FolderSource>(std::move(folders));
}

}  // namespace terracut
