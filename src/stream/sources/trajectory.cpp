#include "sources/trajectory.hpp"

#include <charconv>

#include "terracut/io/image_file.hpp"

namespace terracut {
namespace {

/// Between poses further apart than this, the robot may have gone anywhere.
constexpr double kLongestGapS = 0.5;
/// Stamps of one frame may differ by this much, as those of colour and depth do.
constexpr double kSameMomentS = 0.02;

std::optional<double> number_in(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

/// No time in seconds is this large, but EuRoC's nanoseconds are.
double in_seconds(double time) { return time > 1e15 ? time * 1e-9 : time; }

}  // namespace

Trajectory::Trajectory(std::vector<StampedPose> poses, const cv::Affine3d& camera_from_reference)
    : poses_(std::move(poses)), reference_from_camera_(camera_from_reference.inv()) {
  for (std::size_t row = 0; row < poses_.size(); ++row) {
    const std::string& stamp = poses_[row].stamp;
    by_name_[is_image_file(stamp) ? Path(stamp).stem().string() : stamp] = row;
    const std::optional<double> time = number_in(stamp);
    if (time) by_time_[in_seconds(*time)] = row;
    if (time && *time != std::floor(*time)) stamps_are_whole_ = false;
  }
}

std::optional<Pose> Trajectory::pose_of(const std::string& name, std::optional<double> time_s) const {
  if (poses_[0].stamp.empty()) {
    const std::optional<double> row = number_in(name);
    if (!row || *row < 0 || *row >= static_cast<double>(poses_.size()) || *row != std::floor(*row)) return std::nullopt;
    return Pose{poses_[static_cast<std::size_t>(*row)].world_from_camera * reference_from_camera_, false};
  }
  if (const auto found = by_name_.find(name); found != by_name_.end())
    return Pose{poses_[found->second].world_from_camera};
  // A frame's number is no time. It may still be a stamp that is written another way, as 5 is for 000005.
  constexpr std::size_t kLongestFrameNumber = 9;
  if (!time_s && name.size() <= kLongestFrameNumber && name.find('.') == std::string::npos) {
    const auto found = by_time_.find(number_in(name).value_or(-1));
    if (!stamps_are_whole_ || found == by_time_.end()) return std::nullopt;
    return Pose{poses_[found->second].world_from_camera};
  }
  if (!time_s) time_s = number_in(name);
  return time_s ? at_time(in_seconds(*time_s)) : std::nullopt;
}

std::optional<Pose> Trajectory::at_time(double time_s) const {
  const auto after = by_time_.lower_bound(time_s);
  if (after != by_time_.end() && after != by_time_.begin() && after->first - std::prev(after)->first <= kLongestGapS) {
    const auto before = std::prev(after);
    return Pose{pose_between(poses_[before->second].world_from_camera, poses_[after->second].world_from_camera,
                             (time_s - before->first) / (after->first - before->first))};
  }
  const auto near = by_time_.lower_bound(time_s - kSameMomentS);
  if (near == by_time_.end() || near->first > time_s + kSameMomentS) return std::nullopt;
  return Pose{poses_[near->second].world_from_camera};
}

}  // namespace terracut
