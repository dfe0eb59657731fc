#include "rig_finder.hpp"

#include <algorithm>

namespace terracut {
namespace fs = std::filesystem;

Path find_folder(const Path& parent, std::string_view name) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    if (entry.is_directory() && lower_case(entry.path().filename().string()) == name) return entry.path();
  }
  return {};
}

std::vector<Path> find_calibration(const Path& folder) {
  const std::vector<Path> files = list_files(folder, is_calibration_file);
  const auto named = [&](std::string_view part, bool yaml_only) -> Path {
    const auto found = std::ranges::find_if(files, [&](const Path& file) {
      const std::string name = lower_case(file.filename().string());
      return name.find(part) != std::string::npos && !(yaml_only && name.ends_with(".txt"));
    });
    return found == files.end() ? Path() : *found;
  };
  if (!named("left", true).empty() && !named("right", true).empty()) return {named("left", true), named("right", true)};
  for (const Path& file :
       {named("calib.", false), named("cam_to_cam", false), named("calibration", false), named("camera", true)}) {
    if (!file.empty()) return {file};
  }
  // KITTI's raw drives share one calibration for each day, in the folder above.
  const Path of_day = folder / ".." / "calib_cam_to_cam.txt";
  return fs::exists(of_day) ? std::vector{of_day} : std::vector<Path>();
}

RigFinder::RigFinder(const Path& folder, const RecordingOptions& options, KittiPair pair)
    : options_(options), pair_(pair), files_(options.calibration) {
  if (files_.empty() && !folder.empty() && !(options.intrinsics && options.baseline_m)) {
    files_ = find_calibration(folder);
    if (const Path each = find_folder(folder, "calib"); !each.empty()) {
      for (const Path& file : list_files(each, is_calibration_file)) of_frame_[file.stem().string()] = file;
    }
  }
  if (!files_.empty()) shared_ = read_calibration(files_, pair);
  require(!options.baseline_m || has_lens(), "--baseline needs the focal length too: give --intrinsics");
}

std::optional<Rig> RigFinder::rig_for(const std::string& frame) const {
  std::optional<Rig> rig = shared_;
  if (const auto found = of_frame_.find(frame); found != of_frame_.end())
    rig = read_calibration({&found->second, 1}, pair_);
  if (options_.intrinsics) {
    const auto [fx, fy, cx, cy] = *options_.intrinsics;
    rig = Rig{fx, fy, cx, cy, rig ? rig->baseline_m : 0};
  }
  if (!rig && has_lens()) throw InputError("the calib folder has no file for this frame");
  if (rig && options_.baseline_m) rig->baseline_m = *options_.baseline_m;
  return rig;
}

}  // namespace terracut
