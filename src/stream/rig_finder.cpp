#include "terracut/stream/rig_finder.hpp"

#include <algorithm>

#include "terracut/io/image_file.hpp"

namespace terracut {
namespace fs = std::filesystem;
namespace {

/// KITTI stores disparity in 256ths of a pixel, and depth cameras store millimetres.
constexpr double kDisparityUnit = 1.0 / 256;
constexpr double kDepthUnit = 0.001;

bool name_has(const Path& file, std::string_view part) {
  return lower_case(file.filename().string()).find(part) != std::string::npos;
}

/// Text files are mostly lists of frames or notes, and are left out.
std::vector<Path> named(std::vector<Path> files, std::string_view part) {
  std::erase_if(files, [&](const Path& file) { return !name_has(file, part) || extension_of(file) == ".txt"; });
  return files;
}

bool is_named_as_calibration(const Path& file) {
  return name_has(file, "calib.") || name_has(file, extension_of(file) == ".txt" ? "calibration." : "calibration");
}

bool is_readable(const Path& file) {
  try {
    read_calibration({&file, 1});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::vector<Path> find_in_folder(const Path& folder) {
  std::vector<Path> files = list_files(folder, is_calibration_file);
  for (const auto& [first, second] : {std::pair{"left", "right"}, std::pair{"intrinsics", "extrinsics"}}) {
    if (!named(files, first).empty() && !named(files, second).empty())
      return {named(files, first)[0], named(files, second)[0]};
  }
  for (const char* usual : {"calib", "calib_cam_to_cam", "calibration"}) {
    for (const Path& file : files) {
      if (lower_case(file.stem().string()) == usual) return {file};
    }
  }
  // Under any other name, its contents tell. One that is named as a calibration and broken is kept, for its message.
  std::vector<Path> suspects = files;
  std::erase_if(suspects, [](const Path& file) { return !is_named_as_calibration(file); });
  std::erase_if(files, [](const Path& file) { return !is_readable(file); });
  if (files.size() > 1)
    throw InputError("{} and {} are both calibrations: name the right one with --calib", files[0].string(),
                     files[1].string());
  if (!files.empty()) return files;
  for (const Path& cameras : {folder, folder / "mav0"}) {
    if (fs::exists(cameras / "cam1" / "sensor.yaml"))
      return {cameras / "cam0" / "sensor.yaml", cameras / "cam1" / "sensor.yaml"};
  }
  if (!suspects.empty()) return {suspects[0]};
  // KITTI's raw drives share one for each day, in the folder above.
  const Path of_day = folder / ".." / "calib_cam_to_cam.txt";
  return fs::exists(of_day) ? std::vector{of_day} : files;
}

}  // namespace

Path find_folder(const Path& parent, std::string_view name) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    if (entry.is_directory() && lower_case(entry.path().filename().string()) == name) return entry.path();
  }
  return {};
}

std::vector<Path> find_calibration(const Path& path) {
  if (fs::is_directory(path)) return find_in_folder(path);
  for (const auto& [own, other] : {std::pair{"intrinsics", "extrinsics"}, std::pair{"extrinsics", "intrinsics"}}) {
    const Path partner = path.parent_path() / (other + path.extension().string());
    if (path.stem() == own && fs::exists(partner)) return {path, partner};
  }
  return {path};
}

RigFinder::RigFinder(const RecordingOptions& options, const Path& folder, bool grey_pair)
    : options_(options), grey_pair_(grey_pair), files_(options.calibration) {
  options.validate();
  if (files_.size() == 1 && (files_ = find_calibration(files_[0])).empty())
    throw InputError("{}: the folder has no calibration", options.calibration[0].string());
  if (files_.empty() && !folder.empty() && !(options.intrinsics && options.baseline_m)) {
    files_ = find_calibration(folder);
    if (const Path each = find_folder(folder, "calib"); !each.empty()) {
      for (const Path& file : list_files(each, is_calibration_file)) of_frame_[file.stem().string()] = file;
      // Frames have numbers, so files with none are of all frames.
      const auto numbered = [](const auto& entry) {
        return entry.first.find_first_of("0123456789") != std::string::npos;
      };
      if (files_.empty() && of_frame_.size() <= 2 && std::ranges::none_of(of_frame_, numbered))
        files_ = find_calibration(each);
    }
  }
  if (!files_.empty() || (!options.camera_infos.empty() && !(options.intrinsics && options.baseline_m)))
    shared_ = read({});
  require(!options.baseline_m || has_lens(), "--baseline needs the focal length too: give --intrinsics");
}

Calibration RigFinder::read(cv::Size image) const {
  return files_.empty() ? parse_calibration(options_.camera_infos, {grey_pair_, image})
                        : read_calibration(files_, {grey_pair_, image});
}

std::string RigFinder::caveat(bool depth) const {
  if (depth && !has_lens())
    return "there is no calibration, so the lens is taken to be 70 degrees wide: give --intrinsics FX,FY,CX,CY";
  if (!shared_) return {};
  return !depth && !has_baseline() && !shared_->baseline_caveat.empty() ? shared_->baseline_caveat
                                                                        : shared_->lens_caveat;
}

std::vector<Path> RigFinder::files_and(std::vector<Path> others) const {
  others.insert(others.end(), files_.begin(), files_.end());
  return others;
}

cv::Mat1f RigFinder::depth_in(const cv::Mat& image) const {
  return measurements_in(image, options_.metres_per_depth_unit,
                         shared_ ? shared_->metres_per_depth_unit.value_or(kDepthUnit) : kDepthUnit);
}

cv::Mat1f RigFinder::disparity_in(const cv::Mat& image) { return measurements_in(image, std::nullopt, kDisparityUnit); }

std::optional<Rig> RigFinder::rig_for(cv::Size image, const std::string& frame) const {
  std::optional<Rig> rig;
  if (const auto found = of_frame_.find(frame); found != of_frame_.end()) {
    rig = read_calibration({&found->second, 1}, {grey_pair_, image}).rig;
  } else if (shared_) {
    const std::lock_guard lock(mutex_);
    if (!last_ || last_->first != image) last_ = {image, read(options_.intrinsics ? cv::Size() : image).rig};
    rig = last_->second;
  }
  if (options_.intrinsics) {
    const auto [fx, fy, cx, cy] = *options_.intrinsics;
    rig = Rig{fx, fy, cx, cy, rig ? rig->baseline_m : 0};
  }
  if (!rig && has_lens()) throw InputError("the calib folder has no file for this frame");
  if (rig && options_.baseline_m) rig->baseline_m = *options_.baseline_m;
  if (rig && options_.rectified) rig->left = rig->right = std::nullopt;
  return rig;
}

}  // namespace terracut
