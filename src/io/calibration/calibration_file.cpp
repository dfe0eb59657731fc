#include "terracut/io/calibration_file.hpp"

#include "calibration/calibration_layouts.hpp"
#include "files/text.hpp"
#include "terracut/camera/sensor/rectifier.hpp"

namespace terracut {
namespace {

constexpr std::size_t kMaxBytes = 1 << 20;
/// A longer baseline is taken not to be in metres: where no unit is stated, and where metres are the rule.
constexpr double kLongestUnstatedM = 1;
constexpr double kLongestM = 10;

bool projects(const StatedCamera& camera) {
  return !camera.projection.empty() && camera.projection[0] > 0 && camera.projection[5] > 0;
}

Rig rig_of(const StatedCamera& camera, bool projected) {
  const cv::Matx33d matrix =
      projected ? cv::Matx34d(camera.projection.data()).get_minor<3, 3>(0, 0) : camera.lens.matrix;
  return {matrix(0, 0), matrix(1, 1), matrix(0, 2), matrix(1, 2), 0, camera.size, camera.lens};
}

/// Its baseline is in the file's unit.
Rig stereo_rig_of(const StatedCamera& left, const StatedCamera& right) {
  const bool projected = projects(left) && projects(right);
  Rig rig = rig_of(left, projected);
  rig.right = right.lens;
  const cv::Affine3d left_from_right = left.pose.inv() * right.pose;
  if (projected && left.projection[3] == right.projection[3] && left.projection[7] != right.projection[7])
    throw InputError("the cameras are not side by side");
  rig.baseline_m = projected ? (left.projection[3] - right.projection[3]) / rig.fx
                             : align_cameras(left_from_right.rotation(), left_from_right.translation(),
                                             rig.left.value(), *rig.right);
  // A baseline that is given in place of none lies along x, and the cameras may still be turned against each other.
  if (!projected && rig.baseline_m == 0)
    align_cameras(left_from_right.rotation(), {1, 0, 0}, rig.left.value(), *rig.right);
  return rig;
}

std::string fault_of_baseline(double baseline_m) {
  if (baseline_m > 0) return {};
  return baseline_m == 0 ? "the baseline is zero: both cameras have the same position, as when each is calibrated "
                           "alone. Calibrate them as a pair, or give --baseline METRES"
                         : fmt::format(
                               "the calibration's baseline is negative ({:.4g}): the left and right cameras are "
                               "swapped. If only its sign is wrong, give --baseline METRES",
                               baseline_m);
}

bool is_ideal(const Lens& lens, const Rig& rig) {
  const cv::Matx33d matrix(rig.fx, 0, rig.cx, 0, rig.fy, rig.cy, 0, 0, 1);
  return !lens.fisheye && std::ranges::count(lens.distortion, 0) == std::ssize(lens.distortion) &&
         cv::norm(lens.matrix - matrix) < 0.01 && cv::norm(lens.rectified_from_raw - cv::Matx33d::eye()) < 1e-6;
}

Entries entries_of(std::string_view text) {
  if (text.size() > kMaxBytes) throw InputError("it is over {} bytes, too large for a calibration", kMaxBytes);
  return Entries(text);
}

}  // namespace

Calibration calibration_of(const StatedCameras& cameras, const CalibrationHints& hints) {
  const StatedCamera& left = cameras.left;
  Calibration result{cameras.layout, cameras.right ? stereo_rig_of(left, *cameras.right) : rig_of(left, projects(left)),
                     cameras.metres_per_depth_unit};
  Rig& rig = result.rig;
  rig.baseline_m *= cameras.metres_per_unit.value_or(1);
  result.camera_from_lidar = cameras.camera_from_lidar;
  result.camera_from_reference = cameras.camera_from_reference;
  if (cameras.right) result.baseline_caveat = fault_of_baseline(rig.baseline_m);
  if (!result.baseline_caveat.empty()) {
    if (hints.needs_baseline) throw InputError("{}", result.baseline_caveat);
    rig.baseline_m = 0;
  }
  rig.validate();
  if (is_ideal(rig.left.value(), rig) && is_ideal(rig.right.value_or(rig.left.value()), rig))
    rig.left = rig.right = std::nullopt;
  if (cameras.lens_guessed && rig.left) {
    result.lens_caveat = fmt::format(
        "the calibration's four distortion coefficients are taken as those of a {} lens: to settle that, add a "
        "distortion_model of equidistant or radtan to it",
        rig.left->fisheye ? "fisheye" : "pinhole");
  }
  if (rig.baseline_m > (cameras.metres_per_unit ? kLongestM : kLongestUnstatedM)) {
    result.baseline_caveat = fmt::format(
        "the calibration's baseline of {:.6g} has no unit, and is too long to be metres: give --baseline METRES",
        std::exchange(rig.baseline_m, 0));
  }
  return result;
}

bool is_calibration_file(const Path& path) {
  return std::ranges::count(split(".txt .yaml .yml .xml .conf"), extension_of(path)) > 0;
}

Calibration parse_calibration(std::span<const std::string> texts, const CalibrationHints& hints) {
  require(texts.size() == 1 || texts.size() == 2, "a calibration is one file or two, not {}", texts.size());
  std::vector<Entries> files;
  for (const std::string& text : texts) files.push_back(entries_of(text));
  return calibration_of(read_layout(files, hints), hints);
}

Calibration read_calibration(std::span<const Path> paths, const CalibrationHints& hints) {
  require(paths.size() == 1 || paths.size() == 2, "a calibration is one file or two, not {}", paths.size());
  std::vector<Entries> files;
  for (const Path& path : paths)
    files.push_back(about_file(path, [&] { return entries_of(read_file(path, kMaxBytes + 1)); }));
  // KITTI's raw drives keep the lidar's place in a file of its own.
  const Path of_lidar = paths[0].parent_path() / "calib_velo_to_cam.txt";
  if (paths[0].filename() == "calib_cam_to_cam.txt" && std::filesystem::exists(of_lidar))
    files[0].merge(about_file(of_lidar, [&] { return entries_of(read_file(of_lidar, kMaxBytes + 1)); }),
                   "velo_to_cam.");
  const Path names = paths.size() == 1 ? paths[0] : Path(paths[0].string() + " and " + paths[1].string());
  return about_file(names, [&] { return calibration_of(read_layout(files, hints), hints); });
}

std::string encode_calibration(const Rig& rig) {
  const auto line = [&](int camera, double shift) {
    return fmt::format("P{}: {} 0 {} {} 0 {} {} 0 0 0 1 0\n", camera, rig.fx, rig.cx, shift, rig.fy, rig.cy);
  };
  return line(2, 0) + (rig.baseline_m > 0 ? line(3, -rig.fx * rig.baseline_m) : "");
}

}  // namespace terracut
