#include "terracut/camera/map/pose_check.hpp"

namespace terracut {
namespace {

/// The motion between two frames may differ from that between the two before by this much, and by its own length.
constexpr double kSurpriseM = 0.5;
constexpr double kSurpriseRadians = 1.2;
/// With times, it may also differ by this much for each second between frames, so a dropped frame is no jump.
constexpr double kSurpriseMPerS = 1;
constexpr double kSurpriseRadiansPerS = 2;
/// So many frames running must contradict the range. Fewer may be a lorry that fills the view.
constexpr int kContradictionsNeeded = 3;
constexpr std::size_t kLeastLandmarks = 30;
/// A pose contradicts the range if it finds under this share of the landmarks.
constexpr double kLeastShareFound = 0.3;

bool defies_gravity(const Segmentation& frame, const Footing& footing) {
  const std::optional<cv::Vec3d> down = frame.gravity();
  return down && footing.tolerance_m && !agrees_with_gravity(footing.plane, *down);
}

bool is_surprising(const cv::Affine3d& motion, const cv::Affine3d& likely, double interval_s) {
  return cv::norm(motion.translation() - likely.translation()) >
             kSurpriseM + cv::norm(likely.translation()) + kSurpriseMPerS * interval_s ||
         cv::norm((likely.inv() * motion).rvec()) > kSurpriseRadians + kSurpriseRadiansPerS * interval_s;
}

cv::Affine3d world_from_rectified(const Segmentation& frame, const Pose& pose) {
  return pose.world_from_camera * cv::Affine3d(frame.rectified_from_raw.t());
}

/// Level ground looks the same from anywhere on it, so only obstacles can show a wrong motion.
std::vector<cv::Vec3d> landmarks_in(const Segmentation& frame, const Pose& pose) {
  constexpr int kEvery = 8;
  constexpr float kLeastDisparityPx = 2;
  const RangeImage& range = frame.range;
  const Rig& rig = range.rig;
  const cv::Affine3d to_world = world_from_rectified(frame, pose);
  std::vector<cv::Vec3d> landmarks;
  for (int y = 0; y < range.disparity.rows; y += kEvery) {
    for (int x = 0; x < range.disparity.cols; x += kEvery) {
      if (frame.verdict.codes(y, x) != kObstacle || range.disparity(y, x) < kLeastDisparityPx) continue;
      landmarks.push_back(to_world * (cv::Vec3d((x - rig.cx) / rig.fx, (y - rig.cy) / rig.fy, 1) *
                                      range.depth_at(range.disparity(y, x))));
    }
  }
  return landmarks;
}

/// The share of the landmarks in view that are found where the pose says. Nothing if too few are in view to tell,
/// or if most are lost but could all be on one thing that moved.
std::optional<double> share_found(std::span<const cv::Vec3d> landmarks, const Segmentation& frame, const Pose& pose) {
  constexpr double kNoisePx = 0.5;
  constexpr double kToleranceShare = 0.05;
  const RangeImage& range = frame.range;
  const Rig& rig = range.rig;
  const cv::Affine3d to_camera = world_from_rectified(frame, pose).inv();
  // The standard deviation of points on a person or a trolley, with some to spare.
  constexpr double kMoverSpreadM = 0.7;
  std::vector<cv::Vec3d> lost;
  std::size_t found = 0;
  for (const cv::Vec3d& landmark : landmarks) {
    const cv::Vec3d point = to_camera * landmark;
    const cv::Point2d pixel(rig.fx * point[0] / point[2] + rig.cx, rig.fy * point[1] / point[2] + rig.cy);
    if (point[2] <= 0 || !cv::Rect2d(0, 0, rig.size.width - 1, rig.size.height - 1).contains(pixel)) continue;
    const double measured = range.disparity(cv::Point(pixel));
    if (measured <= 0) continue;
    if (std::abs(measured - range.depth_at(point[2])) < kNoisePx + kToleranceShare * measured)
      ++found;
    else
      lost.push_back(landmark);
  }
  const std::size_t in_view = found + lost.size();
  if (in_view < kLeastLandmarks) return std::nullopt;
  if (lost.size() > found) {
    cv::Scalar middle;
    cv::Scalar spread;
    cv::meanStdDev(lost, middle, spread);
    if (cv::norm(spread) < kMoverSpreadM) return std::nullopt;
  }
  return static_cast<double>(found) / static_cast<double>(in_view);
}

}  // namespace

PoseCheck::Verdict PoseCheck::judge(const Segmentation& frame) {
  complaint_.clear();
  if (frame.pose && frame.verdict.footing && defies_gravity(frame, *frame.verdict.footing)) {
    complaint_ =
        "the poses contradict the depth: by them the ground is far from level. They must be of the camera's optical "
        "frame (x right, y down, z ahead), in a world with z up";
  }
  if (!frame.pose || !frame.verdict.footing || !complaint_.empty()) {
    last_.reset();
    return {kUnusable};
  }
  const cv::Affine3d world_from_ground = frame.pose->world_from_camera * frame.camera_from_ground();
  const std::optional<Last> last =
      std::exchange(last_, Last{world_from_ground, frame.time_s, landmarks_in(frame, *frame.pose)});
  if (last) return judge_motion(*last, frame, *frame.pose);
  last_motion_.reset();
  return {kSound};
}

PoseCheck::Verdict PoseCheck::judge_motion(const Last& last, const Segmentation& frame, const Pose& pose) {
  const cv::Affine3d motion = last.world_from_ground.inv() * pose.world_from_camera * frame.camera_from_ground();
  const double interval_s = frame.time_s && last.time_s ? *frame.time_s - *last.time_s : 0;
  const double stretch = last_interval_s_ > 0 && interval_s > 0 ? interval_s / last_interval_s_ : 1;
  const cv::Affine3d likely = pose_between(cv::Affine3d::Identity(), last_motion_.value_or(motion), stretch);
  last_motion_ = motion;
  last_interval_s_ = interval_s;

  const std::optional<double> share = share_found(last.landmarks, frame, pose);
  // It may also be that all in view is moving. So marks are kept, and only the remembered ground is doubted.
  if (keeps_contradicting(share)) return {kJumped, likely};

  // The range can vouch for a surprising motion.
  if (is_surprising(motion, likely, std::max(interval_s, 0.0))) {
    if (share.value_or(0) >= 2 * kLeastShareFound) return {kSound, likely};
    last_motion_ = likely;
    return {kJumped, likely};
  }
  if (share.value_or(1) >= kLeastShareFound) return {kSound, likely};
  // It can also expose a small jump. But if going on as before explains it no better, it is the obstacles that moved.
  Pose expected = pose;
  expected.world_from_camera = last.world_from_ground * likely * frame.camera_from_ground().inv();
  return {share_found(last.landmarks, frame, expected).value_or(1) >= kLeastShareFound ? kJumped : kSound, likely};
}

bool PoseCheck::keeps_contradicting(std::optional<double> share) {
  contradictions_ = share ? (*share < kLeastShareFound ? contradictions_ + 1 : 0)
                          : std::max(std::min(contradictions_, kContradictionsNeeded) - 1, 0);
  if (contradictions_ < kContradictionsNeeded) return false;
  complaint_ =
      "the poses contradict the depth: obstacles do not move as they say. Check their scale, their timing, and that "
      "each is the camera's pose in the world and not its inverse";
  return true;
}

}  // namespace terracut
