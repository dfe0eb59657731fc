#include "map/fan_of_frame.hpp"

#include <opencv2/imgproc.hpp>

#include "sensor/stereo.hpp"

namespace terracut {
namespace {

/// Ground changes quickly from row to row, and slowly along one. So a ray pools this many fine pixels of a row.
constexpr int kPooled = 2;

/// A boundary in the mask may be off by this many fine pixels, and by fewer where features see a sharper image.
constexpr float kFootDoubtPx = 8;

TerrainPoint point_of(const cv::Vec3f& vector) { return {vector[0], vector[1], vector[2]}; }

/// A plane that is `distance` from the camera along `down`, as heights over the frame of `surface`.
HeightPlane height_plane(const cv::Vec3d& down, double distance, const GroundSurface& surface) {
  const cv::Vec3d normal = surface.camera_from_ground().t() * down;
  return {static_cast<float>(surface.camera_height() + distance / normal[2]),
          static_cast<float>(-normal[0] / normal[2]), static_cast<float>(-normal[1] / normal[2])};
}

/// Without small holes, lone wrong matches, or scraps in the middle of a large hole.
cv::Mat1f cleaned(const RangeImage& range) {
  constexpr int kLeastCover = 110;  // Of 255.
  cv::Mat1f disparity = with_small_holes_filled(range.disparity);
  if (range.source == RangeSource::kStereo) disparity = smoothed(disparity);
  cv::Mat1f median;
  cv::medianBlur(disparity, median, 3);
  cv::Mat1b cover;
  cv::blur(disparity > 0, cover, {9, 9});
  if (range.source != RangeSource::kLidar) median.setTo(0, (cover < kLeastCover) | (disparity == 0));
  return range.source == RangeSource::kLidar ? disparity : median;
}

/// A mean across an edge would be a point in mid-air, so there the nearer counts.
float pooled(float one, float other) {
  return std::abs(one - other) < 0.1F * one ? (one + other) / 2 : std::max(one, other);
}

/// A match is an obstacle if two of three things say so: its shape, its height and its appearance.
std::vector<float> triangulated_obstacles(const Parallax& parallax, const RayFan& fan) {
  // As a share of the range.
  constexpr float kMostNoise = 0.06F;
  // Raised is this share of the camera's height above the near ground's plane, which distant ground leaves by a slope.
  constexpr float kRaisedShare = 0.25F;
  constexpr float kPlaneDoubt = 0.005F;
  if (parallax.cell_px == 0) return {};
  std::vector<float> obstacles(fan.echoes.size());
  for (int row = 0; row < std::min(fan.rows, parallax.codes.rows * parallax.cell_px); ++row) {
    for (int column = 0; column < std::min(fan.columns, parallax.codes.cols * parallax.cell_px / kPooled); ++column) {
      const cv::Point cell(column * kPooled / parallax.cell_px, row / parallax.cell_px);
      const float inverse = parallax.inverse_depth(cell);
      if (inverse == 0 || parallax.noise(cell) > kMostNoise * inverse) continue;
      const int at = fan.index(column, row);
      const bool upright = parallax.codes(cell) == kObstacle;
      const bool raised = fan.point(static_cast<float>(column), static_cast<float>(row), 1 / inverse).z >
                          kRaisedShare * fan.height_m + kPlaneDoubt / inverse;
      if (upright + raised + (fan.looks[at] == RayFan::kLooksLikeObstacle) >= 2) obstacles[at] = inverse;
    }
  }
  return obstacles;
}

}  // namespace

RayFan fan_of(const Segmentation& frame, const Footing& footing, double least_confidence) {
  const RangeImage& range = frame.range;
  const GroundSurface surface(footing.plane);
  const auto per_disparity = static_cast<float>(1 / range.depth_at(1));
  RayFan fan{.columns = range.rig.size.width / kPooled,
             .rows = range.rig.size.height,
             .height_m = surface.camera_height(),
             .first = point_of(surface.ray(0.5F, 0)),
             .per_column = point_of(surface.ray(kPooled, 0) - surface.ray(0, 0)),
             .per_row = point_of(surface.ray(0, 1) - surface.ray(0, 0)),
             .least_noise = range.least_noise_px * per_disparity,
             .makes_blunders = range.source == RangeSource::kStereo,
             .has_sharp_edges = range.source == RangeSource::kDepth,
             .foot_doubt_rows = cvCeil(range.step == 1 ? kFootDoubtPx : kFootDoubtPx / 2.5F),
             .own_level_within_m = footing.tolerance_m};
  if (footing.ramp) fan.ramp = height_plane(footing.ramp->down(), footing.ramp->camera_height(), surface);
  if (const std::optional<cv::Vec3d> down = frame.gravity();
      down && footing.tolerance_m && agrees_with_gravity(footing.plane, *down))
    fan.level = height_plane(*down, 0, surface);

  const cv::Mat1f disparity = cleaned(range);
  const cv::Mat1b& voids = frame.verdict.voids;
  const int least = cvCeil(255 * least_confidence);
  fan.inverse_depth.resize(static_cast<std::size_t>(fan.rows) * fan.columns);
  fan.echoes.resize(fan.inverse_depth.size());
  fan.looks.resize(fan.inverse_depth.size());
  for (int y = 0; y < fan.rows; ++y) {
    const int full_y = std::min(y * range.step, frame.rectified_mask.rows - 1);
    for (int column = 0; column < fan.columns; ++column) {
      const int at = fan.index(column, y);
      const int x = column * kPooled;
      const float value = pooled(disparity(y, x), disparity(y, x + 1));
      const bool known_obstacle = !range.known.empty() && range.known(y, x) == kObstacle;
      if (known_obstacle && range.source == RangeSource::kDepth) {
        fan.echoes[at] = RayFan::kTooClose;
      } else if (value > 0) {
        fan.inverse_depth[at] = value * per_disparity;
        fan.echoes[at] = RayFan::kMeasured;
        if (frame.verdict.codes(y, x) == kObstacle)
          fan.echoes[at] = known_obstacle ? RayFan::kUpright : RayFan::kSuspect;
      } else if (!voids.empty() && voids(y, x) != 0) {
        fan.echoes[at] = RayFan::kVoid;
      }
      const cv::Point full(std::min(x * range.step, frame.rectified_mask.cols - 1), full_y);
      if (frame.rectified_confidence(full) >= least && frame.rectified_mask(full) != kUnknown)
        fan.looks[at] = frame.rectified_mask(full) == kGround ? RayFan::kLooksLikeGround : RayFan::kLooksLikeObstacle;
    }
  }
  fan.triangulated = triangulated_obstacles(frame.verdict.parallax, fan);
  return fan;
}

}  // namespace terracut
