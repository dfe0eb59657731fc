#pragma once

#include "terracut/camera/parallax/parallax.hpp"
#include "terracut/camera/teacher/ground_surface.hpp"
#include "terracut/camera/teacher/holes.hpp"

namespace terracut {

/// Defaults are for a small wheeled robot that can cross a 3 cm step.
struct Robot {
  /// The highest edge that it can cross. Where range is noisier than this, the noise sets the limit.
  double step_m = 0.03;
  double slope_degrees = 20;
  /// What hangs higher than this does not block the map.
  double clearance_m = 1.5;
  Mounting mounting;
  /// Empty, or non-zero where the left camera sees the robot itself. Those pixels are always unknown.
  cv::Mat1b body;

  void validate() const;
};

/// What geometry alone says of a frame.
struct Verdict {
  cv::Mat1b codes;  ///< MaskCodes on the fine grid. All unknown if the ground was not found.
  std::optional<GroundSurface> surface;
  /// Nothing if the range has no metres.
  std::optional<Footing> footing;
  /// Empty, or non-zero where a depth camera should have seen ground and saw nothing.
  cv::Mat1b voids;
  Parallax parallax;  ///< Only a frame with a pose has any.
};

/// The stage that tells ground from obstacles by range alone. Any number of threads may use one at once.
class Teacher {
 public:
  virtual ~Teacher() = default;
  virtual Verdict judge(const RangeImage& range, const GroundFix& fix) const = 0;
  /// Whether its verdict overrules the student's in the mask, as well as training it.
  virtual bool has_the_last_word() const = 0;
};

/// The published teacher: ground is within one threshold of the plane, and an obstacle is beyond a second.
std::unique_ptr<Teacher> make_plane_teacher();

/// Ours: ground is what is level enough and joins the plane by slopes and steps that the robot can take. What is steep
/// is an obstacle down to its foot, and so is all that lies clearly above or below the ground.
std::unique_ptr<Teacher> make_surface_teacher(const Robot& robot);

}  // namespace terracut
