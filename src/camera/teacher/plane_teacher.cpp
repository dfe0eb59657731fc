#include "terracut/camera/teacher/teacher.hpp"

namespace terracut {

namespace {

class PlaneTeacher : public Teacher {
 public:
  bool has_the_last_word() const override { return false; }

  Verdict judge(const RangeImage& range, const GroundFix& fix) const override {
    // In fine pixels of disparity.
    constexpr double kGroundWithin = 1.1;
    constexpr double kObstacleBeyond = 3;

    Verdict verdict{cv::Mat1b::zeros(range.rig.size), GroundSurface(fix)};
    for (int y = 0; y < verdict.codes.rows; ++y) {
      for (int x = 0; x < verdict.codes.cols; ++x) {
        const double disparity = range.disparity(y, x);
        if (disparity == 0) continue;
        const double expected = fix.plane.at(x, y);
        const double residual = std::abs(disparity - expected);
        // Near the horizon, anything distant is within the threshold.
        const bool telling = expected > 2 * kObstacleBeyond;
        verdict.codes(y, x) = residual > kObstacleBeyond             ? kObstacle
                              : residual <= kGroundWithin && telling ? kGround
                                                                     : kUnknown;
      }
    }
    return verdict;
  }
};

}  // namespace

std::unique_ptr<Teacher> make_plane_teacher() { return std::make_unique<PlaneTeacher>(); }

}  // namespace terracut
