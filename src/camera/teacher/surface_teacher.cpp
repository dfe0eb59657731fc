#include <opencv2/imgproc.hpp>

#include "teacher/relief.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// Without a calibration there are no metres, so the camera is taken to be this high.
constexpr double kGuessedHeightM = 1;

/// A ray that is nearly level still shows a height no better than one that descends by this share of the camera's
/// height.
constexpr float kLeastDescentShare = 0.3F;
/// Ground is taught only where the noise in height is under this share of the camera's height.
constexpr float kTellingNoiseShare = 0.05F;
/// A level pixel is an obstacle once it is this many times the noise off the ground. That is so high because matchers'
/// errors have long tails, and a wrong obstacle would teach that the ground looks like one.
constexpr float kObstacleNoises = 11;
/// Ground lies within this share of the robot's step, or this many times the noise. The band up to an obstacle is
/// unknown.
constexpr float kGroundStepShare = 0.7F;
constexpr float kGroundNoises = 3;

/// A few pixels that disagree with all around them are noise.
void remove_specks(cv::Mat1b& codes) {
  // Of 255. A stone may be only a few pixels across.
  for (const auto& [code, least] : {std::pair{kGround, 100}, std::pair{kObstacle, 75}}) {
    const cv::Mat1b is_code = codes == code;
    cv::Mat1b share;
    cv::blur(is_code, share, {5, 5});
    codes.setTo(kUnknown, is_code & (share < least));
  }
}

}  // namespace

void Robot::validate() const {
  require(step_m > 0 && std::isfinite(step_m), "--step must be above 0 metres");
  require(slope_degrees > 0 && slope_degrees <= 60, "--slope must be above 0 and at most 60 degrees");
  require(clearance_m > step_m, "--clearance must be more than --step");
  require(mounting.height_m.value_or(1) > 0, "--camera-height must be above 0 metres");
  require(std::abs(mounting.pitch_down_degrees.value_or(0)) <= 70, "--camera-pitch must be within 70 degrees of level");
}

namespace {

Verdict judge_by_surface(const RangeImage& range, const GroundFix& fix, const Robot& robot) {
  GroundSurface surface(fix);
  const double units_per_metre =
      range.metric ? 1 : surface.camera_height() / robot.mounting.height_m.value_or(kGuessedHeightM);
  const Limits limits{static_cast<float>(robot.step_m * units_per_metre),
                      static_cast<float>(std::tan(robot.slope_degrees * CV_PI / 180))};
  const PixelRelief relief = PixelRelief::of(range, fix, surface, limits);
  cv::Mat1b on_ground = follow_ground(relief, limits, surface);
  cv::dilate(on_ground, on_ground, cv::Mat());

  cv::Mat1b codes = cv::Mat1b::zeros(range.rig.size);
  for (int y = 0; y < codes.rows; ++y) {
    for (int x = 0; x < codes.cols; ++x) {
      const std::uint8_t kind = relief.kinds(y, x);
      if (kind == PixelRelief::kDoubtful) continue;
      const cv::Point cell = relief.cells(y, x);
      const float noise = relief.noise[cell.y];
      const float off = std::abs(relief.heights(y, x) - surface.height_in(relief.cells(y, x)));
      // An error in range moves a point along its ray, so the nearer to level that is, the surer its height.
      const float steepness = std::clamp(1 - relief.heights(y, x) / surface.camera_height(), kLeastDescentShare, 1.0F);
      // Far enough away, noise hides a whole obstacle.
      const bool telling = noise < kTellingNoiseShare * surface.camera_height();
      if (kind == PixelRelief::kUpright || off > std::max(limits.step, kObstacleNoises * steepness * noise)) {
        codes(y, x) = kObstacle;
      } else if (kind == PixelRelief::kLevel && telling && on_ground(cell) != 0 &&
                 off < std::max(kGroundStepShare * limits.step, kGroundNoises * noise)) {
        codes(y, x) = kGround;
      }
    }
  }
  remove_specks(codes);
  if (range.source == RangeSource::kLidar) codes = range.known & (range.disparity > 0);
  return {codes, surface};
}

class SurfaceTeacher : public Teacher {
 public:
  explicit SurfaceTeacher(Robot robot) : robot_(std::move(robot)) {}
  bool has_the_last_word() const override { return true; }
  Verdict judge(const RangeImage& range, const GroundFix& fix) const override {
    return judge_by_surface(range, fix, robot_);
  }

 private:
  Robot robot_;
};

}  // namespace

std::unique_ptr<Teacher> make_surface_teacher(const Robot& robot) { return std::make_unique<SurfaceTeacher>(robot); }

}  // namespace terracut
