#include "sensor/sweep_range.hpp"

#include <opencv2/imgproc.hpp>

#include "terracut/terrain/sweep.hpp"

namespace terracut {
namespace {

/// Beams of a 16-beam lidar are 2 degrees apart. A wider gap has lost one, and may hide anything.
constexpr double kWidestGapRadians = 0.045;
/// Points of one beam are up to about 0.4 degrees apart.
constexpr double kPointWidthRadians = 0.007;
/// Ground between two beams is filled in only if they are this near to level. Otherwise a kerb would become a ramp.
constexpr double kLevelWithinM = 0.03;
constexpr double kGentleSlope = 0.03;
/// Two echoes whose depths differ by more than this share are on different obstacles.
constexpr float kSameObstacle = 0.15F;
/// The sweep's filter takes kerbs and grass for ground. Above this they may as well be a wheel, and teach nothing.
constexpr float kHighestGroundM = 0.04F;
/// Above this they are nearly always low plants.
constexpr float kLowestObstacleM = 0.07F;

/// The filter needs z up, and a lidar may be mounted in any way. The camera is upright, so its axes serve.
std::vector<TerrainPoint> upright_points(const Sweep& sweep) {
  const cv::Matx33f camera_from_lidar = sweep.camera_from_lidar.rotation();
  // The lidar's own z is the better guess wherever it is roughly up, since the camera may look steeply down.
  const bool z_is_up = camera_from_lidar(1, 2) < -0.3F;
  std::vector<TerrainPoint> points;
  points.reserve(sweep.points.size());
  for (const cv::Vec3f& point : sweep.points) {
    const cv::Vec3f seen = camera_from_lidar * point;
    points.push_back(z_is_up ? TerrainPoint{point[0], point[1], point[2]} : TerrainPoint{seen[2], -seen[0], -seen[1]});
  }
  return points;
}

void fill_between_beams(int x, int widest_gap, const cv::Mat1f& heights, RangeImage& range) {
  cv::Mat1f& disparity = range.disparity;
  for (int y = 0, upper = -1; y < disparity.rows; ++y) {
    if (disparity(y, x) == 0) continue;
    const int top = std::exchange(upper, y);
    if (top < 0 || y - top > widest_gap || range.known(top, x) != range.known(y, x)) continue;
    const float far = disparity(top, x);
    const float near = disparity(y, x);
    const bool joined =
        range.known(y, x) == kGround
            ? near > far && std::abs(heights(y, x) - heights(top, x)) <
                                kLevelWithinM + kGentleSlope * (range.depth_at(far) - range.depth_at(near))
            : std::abs(near - far) < kSameObstacle * near;
    for (int between = top + 1; joined && between < y; ++between) {
      disparity(between, x) = std::lerp(far, near, static_cast<float>(between - top) / static_cast<float>(y - top));
      range.known(between, x) = range.known(y, x);
    }
  }
}

/// An obstacle whose lowest echo is within one beam of the ground is taken to stand on it. Otherwise its wheels or its
/// lowest leaves would be left to appearance, with ground taught right below them.
void extend_to_feet(int x, int widest_gap, const cv::Mat1f& above_ground, RangeImage& range) {
  for (int y = range.disparity.rows - 2; y >= 0; --y) {
    const float disparity = range.disparity(y, x);
    if (range.known(y, x) != kObstacle || !(above_ground(y, x) > 0)) continue;
    const double rows_to_foot = above_ground(y, x) * range.rig.fy / range.depth_at(disparity);
    if (rows_to_foot > widest_gap) continue;
    const int foot = std::min(y + static_cast<int>(rows_to_foot), range.disparity.rows - 1);
    for (int below = y + 1; below <= foot && range.disparity(below, x) == 0; ++below) {
      range.disparity(below, x) = disparity;
      range.known(below, x) = kObstacle;
    }
  }
}

}  // namespace

void draw_sweep(const Sweep& sweep, RangeImage& range) {
  const Rig& rig = range.rig;
  range.source = RangeSource::kLidar;
  range.disparity = cv::Mat1f::zeros(rig.size);
  range.known = cv::Mat1b::zeros(rig.size);
  const std::vector<TerrainPoint> upright = upright_points(sweep);
  const SweepGround found = find_sweep_ground(upright);
  cv::Mat1f heights(rig.size);
  cv::Mat1f above_ground = cv::Mat1f::zeros(rig.size);
  const cv::Affine3f camera_from_lidar = sweep.camera_from_lidar;
  const int half_width = cvCeil(rig.fx * kPointWidthRadians / 2);
  for (std::size_t index = 0; index < sweep.points.size(); ++index) {
    const cv::Vec3f point = camera_from_lidar * sweep.points[index];
    const cv::Point2d pixel(rig.fx * point[0] / point[2] + rig.cx, rig.fy * point[1] / point[2] + rig.cy);
    if (!(point[2] > 0.05F) || !cv::Rect2d(0, 0, rig.size.width - 1, rig.size.height - 1).contains(pixel)) continue;
    const bool ground = found.ground[index] != 0 && found.height_m[index] < kLowestObstacleM;
    const MaskCode code = !ground ? kObstacle : found.height_m[index] < kHighestGroundM ? kGround : kUnknown;
    const auto disparity = static_cast<float>(range.depth_at(point[2]));
    const int y = cvRound(pixel.y);
    for (int x = std::max(cvRound(pixel.x) - half_width, 0);
         x <= std::min(cvRound(pixel.x) + half_width, rig.size.width - 1); ++x) {
      if (disparity <= range.disparity(y, x)) continue;
      range.disparity(y, x) = disparity;
      heights(y, x) = upright[index].z;
      above_ground(y, x) = found.height_m[index];
      range.known(y, x) = code;
    }
  }
  const int widest_gap = cvCeil(rig.fy * kWidestGapRadians);
  for (int x = 0; x < rig.size.width; ++x) {
    fill_between_beams(x, widest_gap, heights, range);
    extend_to_feet(x, widest_gap, above_ground, range);
  }

  // The lidar sees round an obstacle's edge from elsewhere and a moment apart, so ground beside one may be hidden.
  constexpr double kParallaxRadians = 0.012;
  const int reach = cvCeil(rig.fx * kParallaxRadians);
  cv::Mat1b near_obstacle;
  cv::dilate(range.known == kObstacle, near_obstacle, cv::Mat1b::ones(reach | 1, 2 * reach + 1));
  range.known.setTo(kUnknown, near_obstacle & (range.known == kGround));
}

}  // namespace terracut
