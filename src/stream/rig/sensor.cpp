#include "terracut/stream/sensor.hpp"

#include <regex>

#include "rig/depth_registration.hpp"
#include "terracut/io/pose_file.hpp"
#include "terracut/stream/calibration_search.hpp"

namespace terracut {
namespace {

/// KITTI stores disparity in 256ths of a pixel, and depth cameras store millimetres.
constexpr double kDisparityUnitPx = 1.0 / 256;
constexpr double kDepthUnitM = 0.001;
/// A pair that settles nothing, as with a covered lens, is followed by another try about a second later.
constexpr std::size_t kFramesBetweenChecks = 30;

/// As in image_rect_color or left/rectified, and not as in colour_corrected.
bool names_rectified_images(const std::string& topic) {
  static const std::regex kWord("(^|[^A-Za-z])[Rr]ect(ified)?($|[^a-z])|[a-z]Rect(ified)?($|[^a-z])");
  return std::regex_search(topic, kWord);
}

/// KITTI's road and object sets have calib/<frame>.txt.
std::map<std::string, Path> calibrations_by_frame(const Path& folder) {
  std::map<std::string, Path> files;
  for (const Path& file : list_files(folder, is_calibration_file)) files[file.stem().string()] = file;
  return files;
}

}  // namespace

void SensorOptions::validate() const {
  require(baseline_m.value_or(1) > 0, "--baseline must be above 0 metres");
  require(metres_per_depth_unit.value_or(1) > 0, "--depth-scale must be above 0");
  require(!intrinsics || ((*intrinsics)[0] > 0 && (*intrinsics)[1] > 0),
          "--intrinsics must have focal lengths above 0");
  require(!lidar_pose || pose_from_numbers(*lidar_pose), "--lidar-pose must end in a quaternion of length 1");
}

Sensor::Sensor(SensorOptions options, const Path& folder, const CalibrationHints& hints, std::vector<Path> image_files)
    : options_(std::move(options)), hints_(hints), scale_(std::move(image_files)), files_(options_.calibration) {
  options_.validate();
  if (options_.baseline_m) hints_.needs_baseline = false;
  if (files_.size() == 1) files_ = find_calibration(files_[0]);
  if (files_.empty() && !options_.calibration.empty())
    throw InputError("{}: the folder has no calibration", options_.calibration[0].string());
  if (files_.empty() && !folder.empty() && !(options_.intrinsics && options_.baseline_m)) {
    files_ = find_calibration(folder);
    if (const Path each = find_folder(folder, "calib"); !each.empty()) {
      of_frame_ = calibrations_by_frame(each);
      // Frames have numbers, so files with none are of all frames.
      const auto numbered = [](const auto& entry) {
        return entry.first.find_first_of("0123456789") != std::string::npos;
      };
      if (files_.empty() && of_frame_.size() <= 2 && std::ranges::none_of(of_frame_, numbered))
        files_ = find_calibration(each);
    }
  }
  if (!files_.empty()) shared_ = read_calibration(files_, hints_);
  for (const Path& file : files_) options_.calibration_texts.push_back(read_file(file));
  if (!shared_ && !options_.calibration_texts.empty()) shared_ = calibration_for({});
}

void Sensor::describe(const RosCamera& camera) {
  if (ros_ == camera) return;
  const bool stereo = camera.partner == RosCamera::Partner::kRight;
  registration_ = camera.partner == RosCamera::Partner::kDepth && !options_.aligned
                      ? DepthRegistration::where_needed(camera)
                      : nullptr;
  if (options_.calibration_texts.empty() && camera.image_info && !(options_.intrinsics && options_.baseline_m))
    shared_ = calibration_of(*camera.image_info, stereo ? camera.partner_info : std::nullopt, hints_);
  ros_ = camera;
  topic_is_rectified_ = names_rectified_images(camera.image_topic);
  last_rig_.reset();
}

void Sensor::check(const RawFrame& raw) {
  if (!raw.right.pixels.empty() && !pairing_ && checks_asked_++ % kFramesBetweenChecks == 0)
    pairing_ = find_pairing(frame_of(raw));
  if (pairing_ == Pairing::kSwapped)
    throw SwappedCameras("the left and right images are swapped, since they match only the other way round");
}

Frame Sensor::frame_of(const RawFrame& raw) const {
  require(!options_.baseline_m || has_lens(), "--baseline needs the focal length too: give --intrinsics");
  Frame frame{.left = scale_.picture_in(raw.left.pixels, raw.left.encoding),
              .features = raw.features,
              .time_s = raw.time_s,
              .pose = raw.pose};
  frame.rig = rig_for(frame.left.size(), raw.name);
  if (!raw.right.pixels.empty()) frame.right = scale_.picture_in(raw.right.pixels, raw.right.encoding);
  if (!raw.disparity.empty()) frame.disparity = measurements_in(raw.disparity, std::nullopt, kDisparityUnitPx);
  if (!raw.depth.empty()) {
    const double unit_m = shared_ ? shared_->metres_per_depth_unit.value_or(kDepthUnitM) : kDepthUnitM;
    frame.depth_m = measurements_in(raw.depth, options_.metres_per_depth_unit, unit_m);
    if (registration_) frame.depth_m = registration_->apply(frame.depth_m, frame.rig, frame.left.size());
  }
  if (raw.sweep) frame.sweep = {*raw.sweep, camera_from_lidar()};
  return frame;
}

std::string Sensor::caveat(bool needs_baseline) const {
  if (pairing_ == Pairing::kRectifiedAlready)
    return "the images match best as they are, so they are taken to be rectified already. --rectified says so";
  if (!needs_baseline && !has_lens())
    return "there is no calibration, so the lens is taken to be 70 degrees wide: give --intrinsics FX,FY,CX,CY";
  if (!shared_) return {};
  const bool lacks_baseline = needs_baseline && !has_baseline() && !shared_->baseline_caveat.empty();
  return lacks_baseline ? shared_->baseline_caveat : shared_->lens_caveat;
}

cv::Affine3d Sensor::camera_from_lidar() const {
  if (options_.lidar_pose) {
    if (const std::optional<cv::Affine3d> pose = pose_from_numbers(*options_.lidar_pose)) return *pose;
  }
  if (shared_ && shared_->camera_from_lidar) return *shared_->camera_from_lidar;
  if (ros_ && ros_->image_from_partner) return *ros_->image_from_partner;
  throw InputError("the lidar's place is not known from {}: give --lidar-pose",
                   ros_ ? "TF" : "a Tr line in the calibration");
}

Calibration Sensor::calibration_for(cv::Size image) const {
  const auto parse = [&] { return parse_calibration(options_.calibration_texts, hints_for(image)); };
  return files_.empty() ? parse() : about_file(files_[0], parse);
}

std::optional<Rig> Sensor::rig_for(cv::Size image, const std::string& frame) const {
  std::optional<Rig> rig;
  if (const auto found = of_frame_.find(frame); found != of_frame_.end()) {
    rig = read_calibration({&found->second, 1}, hints_for(image)).rig;
  } else if (shared_ && (options_.intrinsics || options_.calibration_texts.empty())) {
    rig = shared_->rig;
  } else if (shared_) {
    // A file may describe several resolutions.
    const std::lock_guard lock(mutex_);
    if (!last_rig_ || last_rig_->first != image) last_rig_ = {image, calibration_for(image).rig};
    rig = last_rig_->second;
  }
  if (options_.intrinsics) {
    const auto [fx, fy, cx, cy] = *options_.intrinsics;
    rig = Rig{fx, fy, cx, cy, rig ? rig->baseline_m : 0};
  }
  if (!rig && has_lens()) throw InputError("the calib folder has no file for this frame");
  if (rig && options_.baseline_m) rig->baseline_m = *options_.baseline_m;
  if (rig && is_rectified()) rig->left = rig->right = std::nullopt;
  return rig;
}

bool Sensor::is_rectified() const {
  const bool by_topic = options_.calibration_texts.empty() && topic_is_rectified_;
  return options_.rectified || by_topic || pairing_ == Pairing::kRectifiedAlready;
}

}  // namespace terracut
