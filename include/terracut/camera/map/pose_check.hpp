#pragma once

#include "terracut/camera/segmenter.hpp"

namespace terracut {

/// Compares each frame's pose with its range and with the frames before, since wrong poses would put remembered ground
/// where there is none.
class PoseCheck {
 public:
  enum Kind {
    kSound,
    kJumped,    ///< It does not follow from the last pose, as when odometry restarts or a loop closes.
    kUnusable,  ///< There is none, or it contradicts the range.
  };

  struct Verdict {
    Kind kind;
    /// After a jump: where the ground under the camera is now, from where it was, if the robot went on as before.
    cv::Affine3d likely_motion = cv::Affine3d::Identity();
  };

  Verdict judge(const Segmentation& frame);

  /// Why the last frame's pose was unusable although it had one, or empty.
  const std::string& complaint() const { return complaint_; }

 private:
  struct Last {
    cv::Affine3d world_from_ground;
    std::optional<double> time_s;
    std::vector<cv::Vec3d> landmarks;  ///< Points on obstacles, in the world.
  };

  Verdict judge_motion(const Last& last, const Segmentation& frame, const Pose& pose);
  /// Takes the share of landmarks that a frame's pose found, if it could tell. It complains if the answer is yes.
  bool keeps_contradicting(std::optional<double> share);

  std::optional<Last> last_;
  std::optional<cv::Affine3d> last_motion_;
  double last_interval_s_ = 0;
  int contradictions_ = 0;
  std::string complaint_;
};

}  // namespace terracut
