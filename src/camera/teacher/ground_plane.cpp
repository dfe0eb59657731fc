#include "terracut/camera/teacher/ground_plane.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

namespace terracut {

struct GroundFinder::Samples {
  std::vector<float> x, y, disparity;
  /// The disparity `rise` rows higher up. Any plane cuts a wall or a floor along a line, but does not hold both points.
  std::vector<float> higher;
  int rise = 0;
  /// The ground that the robot stands on is at the bottom of the image, even where a bank fills more of it.
  std::vector<int> weight;
  double pixels_each = 0;

  std::size_t size() const { return x.size(); }
};

namespace {

constexpr int kWantedSamples = 3000;
constexpr int kRandomPlanes = 160;
/// Half the thickness of the plane, in fine pixels of disparity.
constexpr float kSigma = 0.4F;
/// The tracked plane stays unless a fresh one has this many times its support.
constexpr double kSwitchGain = 1.15;
/// The least share of the image that must lie on a plane, if it is at the very bottom.
constexpr double kLeastCover = 0.01;
constexpr int kBottomWeight = 16;

using Samples = GroundFinder::Samples;

Samples sample_evenly(const cv::Mat1f& disparity) {
  const int gap = std::max(1, cvRound(std::sqrt(static_cast<double>(cv::countNonZero(disparity)) / kWantedSamples)));
  Samples samples{.rise = disparity.rows / 14, .pixels_each = 1.0 * gap * gap};
  for (int y = gap / 2; y < disparity.rows; y += gap) {
    for (int x = gap / 2; x < disparity.cols; x += gap) {
      // At the horizon every level plane fits, so such points say nothing.
      if (disparity(y, x) < 4 * kSigma) continue;
      samples.x.push_back(static_cast<float>(x));
      samples.y.push_back(static_cast<float>(y));
      samples.disparity.push_back(disparity(y, x));
      samples.higher.push_back(disparity(std::max(0, y - samples.rise), x));
      samples.weight.push_back(1 + cvRound((kBottomWeight - 1) * std::pow(1.0 * y / disparity.rows, 4)));
    }
  }
  return samples;
}

/// The camera may roll by about 25 degrees. Unless its pitch is known, it may look up by 20 or down by 55.
bool could_be_ground(const GroundFix& fix, const Mounting& mounting) {
  constexpr double kHeightRatio = 1.5;
  const cv::Vec3d down = fix.down();
  const double pitch = std::asin(down[2]) * 180 / CV_PI;
  const double ratio = mounting.height_m ? fix.camera_height() / *mounting.height_m : 1;
  const bool pitch_fits =
      mounting.pitch_down_degrees ? std::abs(pitch - *mounting.pitch_down_degrees) < 18 : pitch > -20 && pitch < 55;
  return std::abs(down[0]) < 0.47 * down[1] && pitch_fits && ratio < kHeightRatio && ratio * kHeightRatio > 1;
}

/// Points on the plane, less a cost for those well beneath it.
int support(const GroundPlane& plane, const Samples& samples, int cost_of_beneath = kBottomWeight / 2) {
  const cv::Vec3f weights(cv::Vec3d(plane.per_x, plane.per_y, plane.offset));
  int sum = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const float expected = weights[0] * samples.x[i] + weights[1] * samples.y[i] + weights[2];
    const float residual = samples.disparity[i] - expected;
    const float higher = samples.higher[i] - expected + weights[1] * static_cast<float>(samples.rise);
    sum += std::abs(residual) < kSigma && std::abs(higher) < 2 * kSigma ? samples.weight[i] : 0;
    sum -= residual < -2 * kSigma - 0.1F * expected ? cost_of_beneath : 0;
  }
  return sum;
}

GroundPlane refine(GroundPlane plane, const Samples& samples) {
  for (int iteration = 0; iteration < 12; ++iteration) {
    cv::Matx33d normal;
    cv::Vec3d target;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const double residual = (samples.disparity[i] - plane.at(samples.x[i], samples.y[i])) / kSigma;
      if (std::abs(residual) > 3) continue;
      const cv::Vec3d point(samples.x[i], samples.y[i], 1);
      const cv::Vec3d weighted = point * std::exp(-residual * residual / 2);
      normal += weighted * point.t();
      target += weighted * static_cast<double>(samples.disparity[i]);
    }
    const cv::Vec3d fit = normal.solve(target, cv::DECOMP_LU);
    const bool settled = std::abs(fit[2] - plane.offset) < 0.01 * kSigma;
    plane = {fit[0], fit[1], fit[2]};
    if (settled) break;
  }
  return plane;
}

std::optional<GroundPlane> best_random_plane(const Samples& samples, const Rig& rig, const Mounting& mounting,
                                             Random& random) {
  std::optional<GroundPlane> best;
  int best_support = 0;
  for (int drawn = 0, tried = 0; tried < kRandomPlanes && drawn < 20 * kRandomPlanes; ++drawn) {
    cv::Matx33d points;
    cv::Vec3d disparities;
    for (int row = 0; row < 3; ++row) {
      // The larger of two draws favours the bottom of the image, where the ground is.
      const std::size_t first = random.below(samples.size());
      const std::size_t i = std::max(first, random.below(samples.size()));
      points(row, 0) = samples.x[i];
      points(row, 1) = samples.y[i];
      points(row, 2) = 1;
      disparities[row] = samples.disparity[i];
    }
    const cv::Vec3d fit = points.solve(disparities, cv::DECOMP_LU);
    const GroundPlane plane{fit[0], fit[1], fit[2]};
    if (!could_be_ground({plane, rig}, mounting)) continue;
    ++tried;
    if (const int found = support(plane, samples); found > best_support) {
      best_support = found;
      best = plane;
    }
  }
  return best;
}

cv::Vec3d scaled_normal(const GroundPlane& plane, const Rig& rig) {
  return {plane.per_x, plane.per_y * rig.fy / rig.fx, plane.at(rig.cx, rig.cy) / rig.fx};
}

}  // namespace

cv::Vec3d GroundFix::down() const { return cv::normalize(scaled_normal(plane, rig)); }

double GroundFix::camera_height() const { return rig.baseline_m / cv::norm(scaled_normal(plane, rig)); }

GroundFix GroundFix::resized(cv::Size size) const {
  const double across = 1.0 * size.width / rig.size.width;
  const double upright = 1.0 * size.height / rig.size.height;
  return {{plane.per_x, plane.per_y * across / upright, plane.offset * across},
          {rig.fx * across, rig.fy * upright, rig.cx * across, rig.cy * upright, rig.baseline_m, size}};
}

GroundFix GroundFix::of(const cv::Vec3d& down, double height, const Rig& rig) {
  const cv::Vec3d normal = down * (rig.baseline_m / height);
  const double per_y = normal[1] * rig.fx / rig.fy;
  return {{normal[0], per_y, normal[2] * rig.fx - normal[0] * rig.cx - per_y * rig.cy}, rig};
}

bool agrees_with_gravity(const GroundFix& ground, const cv::Vec3d& down) {
  constexpr double kCosineOfSteepestGround = 0.77;  // 40 degrees.
  return ground.down().dot(down) > kCosineOfSteepestGround;
}

GroundFinder::GroundFinder(const RangeImage& range, const Mounting& mounting)
    : samples_(std::make_unique<Samples>(sample_evenly(range.disparity))),
      rig_(range.rig),
      mounting_(mounting),
      least_support_(kLeastCover * kBottomWeight * static_cast<double>(range.disparity.total()) /
                     samples_->pixels_each) {}

GroundFinder::~GroundFinder() = default;

std::optional<GroundFix> GroundFinder::fit_near(const GroundFix& start) const {
  const GroundFix fix{refine(start.plane, *samples_), rig_};
  return support(fix.plane, *samples_, 0) > least_support_ && could_be_ground(fix, mounting_) ? std::optional(fix)
                                                                                              : std::nullopt;
}

std::optional<GroundFix> GroundFinder::level_ahead(const GroundFix& other) const {
  // The lane is the middle fifth of the image, from its nearest echoes up to this many.
  constexpr std::size_t kLaneSamples = 60;
  const Samples& samples = *samples_;
  std::vector<double> heights;
  for (std::size_t i = samples.size(); i-- > 0 && heights.size() < kLaneSamples;) {
    if (std::abs(samples.x[i] - rig_.cx) < rig_.size.width / 10.0)
      heights.push_back(other.camera_height() * other.plane.at(samples.x[i], samples.y[i]) / samples.disparity[i]);
  }
  if (heights.empty()) return std::nullopt;
  std::ranges::nth_element(heights, heights.begin() + std::ssize(heights) / 2);
  const double height = heights[heights.size() / 2];
  // A surface that is much higher than the other is more likely a box or a table.
  constexpr double kLargestRatio = 1.4;
  if (height * kLargestRatio < other.camera_height()) return std::nullopt;
  return fit_near(GroundFix::of(other.down(), height, rig_));
}

std::optional<GroundFix> GroundFinder::find(const std::optional<GroundFix>& last, Random random) const {
  const Samples& samples = *samples_;
  if (samples.size() < 3) return std::nullopt;
  std::optional<GroundFix> best;
  double needed = least_support_;
  const std::optional<GroundPlane> tracked = last ? std::optional(last->resized(rig_.size).plane) : std::nullopt;
  for (const std::optional<GroundPlane>& start : {tracked, best_random_plane(samples, rig_, mounting_, random)}) {
    if (!start) continue;
    const GroundFix fix{refine(*start, samples), rig_};
    if (const int found = support(fix.plane, samples); found > needed && could_be_ground(fix, mounting_)) {
      needed = kSwitchGain * found;
      best = fix;
    }
  }
  return best;
}

}  // namespace terracut
