#include "terracut/stream/calibration_search.hpp"

#include <algorithm>

#include "terracut/io/calibration_file.hpp"

namespace terracut {
namespace fs = std::filesystem;
namespace {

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
    read_calibration({&file, 1}, {.needs_baseline = false});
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

}  // namespace terracut
