#pragma once

#include "terracut/camera/teacher/ground_plane.hpp"

namespace terracut {

/// What has been learned of how the camera sits on its robot. It carries over from frame to frame, so that a platform
/// or a road that fills the view is not taken for the ground that the robot stands on.
struct CameraSeat {
  /// The unit vector that is at right angles to the robot's own ground, in the camera's frame.
  double down_x = 0, down_y = 0, down_z = 0;
  double height_m = 0;
  /// How much the measured height changes from one frame to the next. Rough ground needs a wider tolerance.
  double scatter_m = 0;
  double last_height_m = 0;
  std::uint64_t frames = 0;  ///< In which the robot's own ground was seen.
};

/// The ground that the robot stands on, in one frame. It need not be in view.
struct Footing {
  GroundFix plane;
  /// How far ground may lie from that plane and still be the robot's own. Nothing if the plane is only a guess.
  std::optional<double> tolerance_m;
  /// A slope in view that meets that plane between the robot and the nearest ground in view.
  std::optional<GroundFix> ramp;
};

struct LocatedGround {
  std::optional<GroundFix> in_view;  ///< The robot's own level if that shows, or else any other.
  std::optional<Footing> footing;    ///< Nothing if the range has no metres.
};

/// Finds a frame's ground, and updates `seat`. `last` is the ground of an earlier frame, and `step_m` is the highest
/// edge that the robot can cross.
LocatedGround locate_ground(const RangeImage& range, const std::optional<GroundFix>& last, const Mounting& stated,
                            double step_m, Random random, std::optional<CameraSeat>& seat);

}  // namespace terracut
