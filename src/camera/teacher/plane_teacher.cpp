#include "terracut/camera/teacher/teacher.hpp"

namespace terracut {

Verdict teach_by_plane(const RangeImage& range, const GroundFix& fix, const Robot& /*robot*/) {
  // In fine pixels of disparity.
  constexpr double kGroundWithin = 1.1;
  constexpr double kObstacleBeyond = 3;

  Verdict lesson{cv::Mat1b::zeros(range.rig.size), GroundSurface(fix)};
  for (int y = 0; y < lesson.codes.rows; ++y) {
    for (int x = 0; x < lesson.codes.cols; ++x) {
      const double disparity = range.disparity(y, x);
      if (disparity == 0) continue;
      const double expected = fix.plane.at(x, y);
      const double residual = std::abs(disparity - expected);
      // Near the horizon, anything distant is within the threshold.
      const bool telling = expected > 2 * kObstacleBeyond;
      lesson.codes(y, x) = residual > kObstacleBeyond             ? kObstacle
                           : residual <= kGroundWithin && telling ? kGround
                                                                  : kUnknown;
    }
  }
  return lesson;
}

}  // namespace terracut
