#pragma once

#include <map>
#include <mutex>

#include "terracut/camera/sensor/range.hpp"
#include "terracut/io/camera_info.hpp"
#include "terracut/io/image_file.hpp"

namespace terracut {

/// What is known of a camera beforehand. What is not given is looked for in its recording, or its messages.
struct SensorOptions {
  std::vector<Path> calibration;
  /// In place of those files, their contents.
  std::vector<std::string> calibration_texts;
  /// The images are rectified already, whatever lenses the calibration has.
  bool rectified = false;
  /// Depth is aligned with the colour image, whatever their frame ids say.
  bool aligned = false;
  std::optional<std::array<double, 4>> intrinsics;  ///< fx, fy, cx, cy.
  std::optional<double> baseline_m;
  std::optional<double> metres_per_depth_unit;
  /// The lidar's place in the left camera's optical frame: x, y and z, and a quaternion's x, y, z and w.
  std::optional<std::array<double, 7>> lidar_pose;

  void validate() const;
};

/// An image as a file or a message holds it.
struct Picture {
  cv::Mat pixels;                 ///< Of 8 or 16 bits.
  std::string encoding = "bgr8";  ///< As ROS names it.
};

/// A frame as it arrives, in its source's own encodings and units.
struct RawFrame {
  std::string name;
  Picture left, right;
  cv::Mat depth;                                ///< 16 bits in the sensor's unit, or floats.
  cv::Mat disparity;                            ///< 16-bit 256ths of a pixel, or float pixels.
  std::optional<std::vector<cv::Vec3f>> sweep;  ///< In the lidar's frame.
  cv::Mat features;
  std::optional<double> time_s;
  std::optional<Pose> pose;
};

/// What ROS says of a camera, beside its images.
struct RosCamera {
  enum class Partner { kRight, kDepth, kLidar };

  Partner partner = Partner::kDepth;
  std::string image_topic;
  /// Of the images' own headers.
  std::string image_frame_id, partner_frame_id;
  std::optional<CameraInfo> image_info, partner_info;
  std::optional<cv::Matx44d> image_from_partner;  ///< From TF.

  bool operator==(const RosCamera&) const = default;
};

/// No frame of this camera can be used.
class SwappedCameras : public InputError {
  using InputError::InputError;
};

class DepthRegistration;

/// Turns one camera's raw frames into Frames: it finds their rig, brings them to metres, and checks them. Recordings,
/// bags, arrays and live messages all go through one, so all get the same checks. Everything throws InputError.
class Sensor {
 public:
  /// `folder` is that of a recording, or empty. If its images are files, they give the scale of 16-bit ones.
  explicit Sensor(SensorOptions options, const Path& folder = {}, const CalibrationHints& hints = {},
                  std::vector<Path> image_files = {});

  /// The options' calibration, if there is one, stands above that of the messages. Refuses depth that is not aligned,
  /// unless its lens and its place are known, and it can be registered to the colour image.
  void describe(const RosCamera& camera);

  /// Tries how well a stereo pair matches, until one has settled that. It refuses swapped cameras, and notices images
  /// that are rectified already. Unlike frame_of, it is for one thread at a time.
  void check(const RawFrame& raw);
  Frame frame_of(const RawFrame& raw) const;

  bool has_lens() const { return options_.intrinsics || shared_ || !of_frame_.empty(); }
  bool has_baseline() const {
    return options_.baseline_m || (shared_ && shared_->rig.baseline_m > 0) || !of_frame_.empty();
  }
  /// What is guessed or missing, for frames that need a baseline or do not, or empty.
  std::string caveat(bool needs_baseline) const;
  /// The left camera from the one whose poses the recording lists, which differ in KITTI.
  cv::Affine3d camera_from_reference() const {
    return shared_ ? shared_->camera_from_reference : cv::Affine3d::Identity();
  }
  /// Throws unless the lidar's place is known.
  cv::Affine3d camera_from_lidar() const;

  const std::vector<Path>& calibration_files() const { return files_; }
  const std::vector<std::string>& calibration_texts() const { return options_.calibration_texts; }

 private:
  CalibrationHints hints_for(cv::Size image) const { return {hints_.grey_pair, image, hints_.needs_baseline}; }
  Calibration calibration_for(cv::Size image) const;
  std::optional<Rig> rig_for(cv::Size image, const std::string& frame) const;
  bool is_rectified() const;

  SensorOptions options_;
  CalibrationHints hints_;
  PictureScale scale_;
  std::vector<Path> files_;
  std::optional<Calibration> shared_;
  std::map<std::string, Path> of_frame_;
  std::optional<RosCamera> ros_;
  bool topic_is_rectified_ = false;
  std::shared_ptr<const DepthRegistration> registration_;
  std::optional<Pairing> pairing_;
  std::size_t checks_asked_ = 0;
  mutable std::mutex mutex_;
  mutable std::optional<std::pair<cv::Size, Rig>> last_rig_;
};

}  // namespace terracut
