#include "terracut/io/camera_info.hpp"

#include "calibration/calibration_layouts.hpp"

namespace terracut {
namespace {

StatedCamera stated_camera(const CameraInfo& info) {
  const cv::Rect roi = info.roi.empty() ? cv::Rect({}, info.size) : info.roi;
  const cv::Size binning(std::max(info.binning.width, 1), std::max(info.binning.height, 1));
  const double across = 1.0 / binning.width;
  const double down = 1.0 / binning.height;
  // As ROS's image_geometry does it.
  const cv::Matx33d image_from_sensor(across, 0, -roi.x * across, 0, down, -roi.y * down, 0, 0, 1);
  const cv::Matx33d k = image_from_sensor * info.k;
  const cv::Matx34d p = image_from_sensor * info.p;
  const auto numbers = [](const auto& matrix) { return Numbers(std::begin(matrix.val), std::end(matrix.val)); };
  return {opencv_lens(numbers(k), info.d, lower_case(info.distortion_model), numbers(info.r)),
          {roi.width / binning.width, roi.height / binning.height},
          numbers(p)};
}

}  // namespace

Calibration calibration_of(const CameraInfo& left, const std::optional<CameraInfo>& right,
                           const CalibrationHints& hints) {
  StatedCameras cameras{"ROS", stated_camera(left)};
  if (right) cameras.right = stated_camera(*right);
  // depthai-ros gives the right camera's shift, -fx * baseline, in the left camera's message.
  constexpr std::size_t kShift = 3;
  if (right && left.p.val[kShift] < 0 && right->p.val[kShift] == 0)
    std::swap(cameras.left.projection[kShift], cameras.right->projection[kShift]);
  return calibration_of(cameras, hints);
}

}  // namespace terracut
