#include "terracut/camera/teacher/footing.hpp"

#include <algorithm>

namespace terracut {
namespace {

/// A stated height may be off by this share, as a tape measure on a robot is.
constexpr double kStatedHeightTolerance = 0.15;
/// Before anything is known of it, the scatter of the measured height is taken to be this share of it.
constexpr double kFirstScatterShare = 0.02;
/// Ground within this many times the scatter is the robot's own, but never beyond the largest share of the height.
constexpr float kScattersAllowed = 4;
constexpr double kLargestToleranceShare = 0.25;
/// The seat is a mean over about this many frames.
constexpr double kLongestMean = 50;
/// The cosine of 3 degrees. Planes that are as near parallel as this differ only by the robot's rocking.
constexpr double kParallel = 0.9986;
/// Where marks are placed from if nothing is known of the mounting. It hardly moves them.
constexpr double kGuessedHeightM = 0.5;

bool is_same_camera(const std::optional<GroundFix>& last, const Rig& rig) {
  return last && last->rig.size == rig.size && last->rig.fx == rig.fx && last->rig.baseline_m == rig.baseline_m;
}

cv::Vec3d down_of(const CameraSeat& seat) { return {seat.down_x, seat.down_y, seat.down_z}; }

double tolerance_of(const CameraSeat& seat, double step_m) {
  return std::max(step_m, std::min<double>(kScattersAllowed * seat.scatter_m, kLargestToleranceShare * seat.height_m));
}

void learn_seat(const GroundFix& fix, CameraSeat& seat) {
  const double rate = 1 / std::min(static_cast<double>(++seat.frames), kLongestMean);
  const cv::Vec3d down = cv::normalize(down_of(seat) + rate * (fix.down() - down_of(seat)));
  std::tie(seat.down_x, seat.down_y, seat.down_z) = std::tuple(down[0], down[1], down[2]);
  seat.height_m += rate * (fix.camera_height() - seat.height_m);
}

/// One jump, as to another level, hardly counts.
void learn_scatter(double height_m, CameraSeat& seat) {
  constexpr double kRate = 0.2;
  const double change = std::abs(height_m - std::exchange(seat.last_height_m, height_m));
  seat.scatter_m += kRate * (std::min(change, 2 * seat.scatter_m + 0.005 * seat.height_m) - seat.scatter_m);
}

/// Whether a plane comes within the tolerance of the robot's, between the robot and the nearest ground in view.
bool meets(const GroundFix& slope, const GroundFix& own, double tolerance_m) {
  const Rig& rig = own.rig;
  const double disparity = own.plane.at(rig.cx, rig.size.height);
  if (disparity <= 0) return false;
  const cv::Vec3d nearest =
      cv::Vec3d(0, (rig.size.height - rig.cy) / rig.fy, 1) * (rig.fx * rig.baseline_m / disparity);
  const double under_robot = slope.camera_height() - slope.down().dot(own.down() * own.camera_height());
  const double at_nearest = slope.camera_height() - slope.down().dot(nearest);
  return std::min(under_robot, at_nearest) < tolerance_m && std::max(under_robot, at_nearest) > -tolerance_m;
}

Footing guessed_footing(const Rig& rig, const Mounting& stated, const std::optional<GroundFix>& in_view) {
  const double pitch = stated.pitch_down_degrees.value_or(0) * CV_PI / 180;
  const cv::Vec3d down = in_view ? in_view->down() : cv::Vec3d(0, std::cos(pitch), std::sin(pitch));
  return {GroundFix::of(down, stated.height_m.value_or(kGuessedHeightM), rig)};
}

}  // namespace

LocatedGround locate_ground(const RangeImage& range, const std::optional<GroundFix>& last, const Mounting& stated,
                            double step_m, Random random, std::optional<CameraSeat>& seat) {
  if (range.disparity.empty()) return {};
  const auto fits_stated = [&](double height_m) {
    return std::abs(height_m / stated.height_m.value_or(height_m) - 1) < kStatedHeightTolerance;
  };
  const bool same_camera = is_same_camera(last, range.rig);
  if (!same_camera || (seat && !fits_stated(seat->height_m))) seat.reset();
  Mounting expected = stated;
  if (!range.metric) expected.height_m.reset();
  if (!expected.height_m && same_camera) expected.height_m = seat ? seat->height_m : last.value().camera_height();

  const GroundFinder finder(range, expected);
  std::optional<GroundFix> found = finder.find(last, random);
  if (!range.metric) return {found};

  if (!seat) {
    // Of two levels, the robot's own is the one straight ahead of it.
    if (const std::optional<GroundFix> ahead = found ? finder.level_ahead(*found) : std::nullopt) found = ahead;
    if (!found || !fits_stated(found->camera_height())) return {found, guessed_footing(range.rig, stated, found)};
    seat = {.scatter_m = kFirstScatterShare * found->camera_height(), .last_height_m = found->camera_height()};
    learn_seat(*found, *seat);
    return {found, Footing{*found, tolerance_of(*seat, step_m)}};
  }

  const double tolerance_m = tolerance_of(*seat, step_m);
  const auto is_own = [&](const std::optional<GroundFix>& fix) {
    return fix && std::abs(fix->camera_height() - seat->height_m) < tolerance_m;
  };
  const bool parallel = found && found->down().dot(down_of(*seat)) > kParallel;
  const GroundFix carried = GroundFix::of(parallel ? found->down() : down_of(*seat), seat->height_m, range.rig);
  if (!is_own(found)) {
    if (const std::optional<GroundFix> own = finder.fit_near(carried); is_own(own)) found = own;
  }
  if (found) learn_scatter(found->camera_height(), *seat);
  if (found && is_own(found)) {
    learn_seat(*found, *seat);
    return {found, Footing{*found, tolerance_m}};
  }
  return {found, Footing{carried, tolerance_m,
                         found && !parallel && meets(*found, carried, tolerance_m) ? found : std::nullopt}};
}

}  // namespace terracut
