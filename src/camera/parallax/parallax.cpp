#include "terracut/camera/parallax/parallax.hpp"

#include <tbb/parallel_for.h>

#include <opencv2/imgproc.hpp>
#include <ranges>

#include "parallax/epipolar_search.hpp"
#include "parallax/shapes.hpp"
#include "terracut/terrain/ray_fan.hpp"

namespace terracut {
namespace {

/// In pixels of the sharp image. Patches overlap by half.
constexpr int kCell = EpipolarSearch::kPatch / 2;

// These are in heights of the camera, by which all of a view of the ground scales.
/// Range sensors measure at least this far, and nearer things change too much between frames to be matched.
constexpr double kNearest = 6;
/// The way between two frames: the least that tells anything, the best, and the most at which patches still match.
constexpr double kShortestBaseline = 0.3;
constexpr double kBestBaseline = 0.6;
constexpr double kLongestBaseline = 3;

/// After a larger turn, two frames share too little of their view.
constexpr double kLargestTurnRadians = 0.6;
constexpr std::size_t kKeyframes = 5;

/// The rows of cells that show distant ground, and what stands on it up to the clearance.
cv::Range rows_of_interest(const GroundFix& ground, double clearance_m, int cell_px) {
  const double height_m = ground.camera_height();
  const Rig& rig = ground.rig;
  const GroundPlane& plane = ground.plane;
  // As rise over distance: the clearance at 20 heights away, and always a little, since ground may climb.
  const double rise = std::clamp((clearance_m - height_m) / (20 * height_m), 0.02, 0.1);
  const auto [low, high] = std::minmax({plane.at(0, 0), plane.at(rig.size.width, 0)});
  const double top = -high / plane.per_y - rise * rig.fy;
  const double bottom = (rig.fx * rig.baseline_m / (kNearest * height_m) - low) / plane.per_y;
  const auto row = [&](double y) { return static_cast<int>(std::clamp(y, 0.0, 1.0 * rig.size.height)) / cell_px; };
  return {row(top), row(bottom)};
}

/// A patch that was found in the earlier frame.
struct Track {
  cv::Point cell;
  /// A point of inverse depth i was seen further along this by i / (1 - i * how far ahead the camera was then).
  cv::Vec2f flow;
  EpipolarSearch::Match match;
};

cv::Point2f middle_of(cv::Point cell) { return cv::Point2f(cell * kCell) + cv::Point2f(1, 1) * ((kCell - 1) / 2.0F); }

/// Searches a band of two frames. The earlier is turned to face as the later does, which leaves parallax alone.
class Band {
 public:
  Band(const cv::Mat1b& now, const cv::Mat1b& then, cv::Range rows, const cv::Matx33d& lens,
       const cv::Affine3d& now_from_then)
      : area_(-kMargin.x, rows.start * kCell - kMargin.y, now.cols + 2 * kMargin.x,
              rows.size() * kCell + 2 * kMargin.y),
        epipole_(lens * now_from_then.translation()),
        search_(contrast_of(cut_out(now)),
                contrast_of(turned(then, lens * now_from_then.rotation().t() * lens.inv()))) {}

  std::optional<Track> track(cv::Point cell, float nearest_m) const {
    // Straight ahead of a robot, even near things move too little to be placed.
    constexpr float kShortestSearchPx = 6;
    const cv::Point2f flow = middle_of(cell) * epipole_[2] - cv::Point2f(epipole_[0], epipole_[1]);
    const float length = std::sqrt(flow.dot(flow));
    const float longest_px = length / (nearest_m - epipole_[2]);
    if (longest_px < kShortestSearchPx) return std::nullopt;
    return search_.find(cell * kCell - cv::Point(kCell / 2, kCell / 2) - area_.tl(), flow / length, longest_px)
        .transform([&](const EpipolarSearch::Match& match) { return Track{cell, flow, match}; });
  }

 private:
  /// Room for what has moved out of the band.
  static inline const cv::Point kMargin{48, 12};

  cv::Mat1b cut_out(const cv::Mat1b& image) const {
    const cv::Rect inside = area_ & cv::Rect({}, image.size());
    cv::Mat1b band;
    cv::copyMakeBorder(image(inside), band, inside.y - area_.y, area_.br().y - inside.br().y, kMargin.x, kMargin.x,
                       cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
    return band;
  }

  cv::Mat1b turned(const cv::Mat1b& image, const cv::Matx33d& then_from_now) const {
    cv::Mat1b band;
    cv::warpPerspective(image, band, then_from_now * cv::Matx33d(1, 0, area_.x, 0, 1, area_.y, 0, 0, 1), area_.size(),
                        cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
    return band;
  }

  cv::Rect area_;
  cv::Vec3f epipole_;
  EpipolarSearch search_;
};

/// Leaves out cells whose range the sensor has measured well.
std::vector<Track> find_tracks(const Band& band, const RangeImage& range, cv::Range rows, int cell_px,
                               float nearest_m) {
  std::vector<std::vector<Track>> by_row(rows.size());
  tbb::parallel_for(rows.start, rows.end, [&](int y) {
    for (int x = 1; x + 1 < range.disparity.cols / cell_px; ++x) {
      const cv::Point pixel = cv::Point(x, y) * cell_px + cv::Point(cell_px / 2, cell_px / 2);
      if (RayFan::kGoodRangeNoise * range.disparity(pixel) > range.least_noise_px ||
          (!range.hidden.empty() && range.hidden(pixel) != 0))
        continue;
      if (const std::optional<Track> track = band.track({x, y}, nearest_m)) by_row[y - rows.start].push_back(*track);
    }
  });
  return by_row | std::views::join | std::ranges::to<std::vector>();
}

/// Poses are a little off in their turn, which moves all matches off their lines. This takes the turn that fits best
/// out of them, and returns the median of how far off they still are.
float take_out_turn(const cv::Matx33f& lens, std::vector<Track>& tracks) {
  // This decides where the matches do not. It is small, since thousands of them have errors that are alike.
  constexpr float kTurnNoiseRadians = 0.0003F;
  constexpr float kOutlierPx = 0.5F;
  // A patch that is an edge along which it may slide was held to its line, and says little of where that is.
  constexpr float kSlidingDoubt = 10;
  constexpr int kRounds = 4;
  const auto shift_by_turn = [&](const Track& track) {
    const float u = (middle_of(track.cell).x - lens(0, 2)) / lens(0, 0);
    const float v = (middle_of(track.cell).y - lens(1, 2)) / lens(1, 1);
    return lens(0, 0) * cv::Matx23f(-u * v, 1 + u * u, -v, -1 - v * v, u * v, u);
  };
  cv::Vec3f turn;
  std::vector<float> misses(tracks.size());
  for (int round = 0; round < kRounds; ++round) {
    cv::Matx33f normal = cv::Matx33f::eye() * (1 / (kTurnNoiseRadians * kTurnNoiseRadians));
    cv::Vec3f pull;
    for (auto [track, miss] : std::views::zip(tracks, misses)) {
      const cv::Vec2f across = cv::normalize(cv::Vec2f(-track.flow[1], track.flow[0]));
      const cv::Vec3f rate = shift_by_turn(track).t() * across;
      const float aside = across.dot(track.match.shift);
      miss = std::abs(aside - rate.dot(turn));
      const float weight = 1 / (kOutlierPx * kOutlierPx + miss * miss + kSlidingDoubt * track.match.across_px2);
      normal += weight * rate * rate.t();
      pull += weight * aside * rate;
    }
    turn = normal.solve(pull, cv::DECOMP_CHOLESKY);
  }
  for (Track& track : tracks) track.match.shift -= cv::Point2f(shift_by_turn(track) * turn);
  std::ranges::nth_element(misses, misses.begin() + std::ssize(misses) / 2);
  return misses[misses.size() / 2];
}

/// Matches are taken to be as far off along their lines as they are across them.
void triangulate(std::span<const Track> tracks, float median_miss_px, float ahead_then_m, Parallax& parallax) {
  constexpr float kDeviationPerMedian = 1.5F;
  constexpr float kLeastNoisePx = 0.15F;
  // A shift of fewer standard deviations than this may as well be the sky's.
  constexpr float kSignificant = 3;
  const float scatter_px = std::hypot(kDeviationPerMedian * median_miss_px, kLeastNoisePx);
  for (const Track& track : tracks) {
    const float length = std::sqrt(track.flow.dot(track.flow));
    const float along_px = track.flow.dot(track.match.shift) / length;
    const float noise_px = std::sqrt(track.match.along_px2 + scatter_px * scatter_px);
    if (along_px < kSignificant * noise_px) continue;
    const float stretch = 1 + along_px / length * ahead_then_m;
    parallax.inverse_depth(track.cell) = along_px / length / stretch;
    parallax.noise(track.cell) = noise_px / length / (stretch * stretch);
  }
}

}  // namespace

cv::Mat1b Parallax::codes_at_nodes(cv::Size nodes) const {
  cv::Mat1b result = cv::Mat1b::zeros(nodes);
  cv::Mat1b covered = result(cv::Rect({}, codes.size() * (cell_px / 2)));
  cv::resize(codes, covered, covered.size(), 0, 0, cv::INTER_NEAREST);
  return result;
}

void ParallaxMeter::keep(const Keyframe& frame, double camera_height_m) {
  if (!keyframes_.empty() && keyframes_.front().grey.size() != frame.grey.size()) keyframes_.clear();
  if (keyframes_.empty() || cv::norm(keyframes_.front().world_from_camera.translation() -
                                     frame.world_from_camera.translation()) > kShortestBaseline * camera_height_m)
    keyframes_.push_front(frame);
  if (keyframes_.size() > kKeyframes) keyframes_.pop_back();
}

const ParallaxMeter::Keyframe* ParallaxMeter::partner_for(const cv::Affine3d& world_from_camera,
                                                          double camera_height_m) const {
  const Keyframe* partner = nullptr;
  for (const Keyframe& keyframe : keyframes_) {
    const cv::Affine3d motion = world_from_camera.inv() * keyframe.world_from_camera;
    const double baseline = cv::norm(motion.translation()) / camera_height_m;
    if (baseline < kShortestBaseline || baseline > kLongestBaseline || cv::norm(motion.rvec()) > kLargestTurnRadians)
      continue;
    partner = &keyframe;
    if (baseline >= kBestBaseline) break;
  }
  return partner;
}

Parallax ParallaxMeter::measure(const WorkingImage& image, const RangeImage& range, const GroundFix& ground,
                                const cv::Affine3d& world_from_camera, double clearance_m) {
  constexpr std::size_t kLeastTracks = 20;
  const double height_m = ground.camera_height();
  cv::Mat1b grey;
  cv::cvtColor(image.sharp, grey, cv::COLOR_BGR2GRAY);
  keep({grey, world_from_camera}, height_m);
  const Keyframe* partner = partner_for(world_from_camera, height_m);
  const int scale = image.sharp.cols / image.fine.cols;
  const int cell_px = kCell / scale;
  const cv::Range rows = rows_of_interest(ground, clearance_m, cell_px);
  if (partner == nullptr || rows.size() <= 0) return {};

  const Rig& rig = range.rig;
  const cv::Matx33d lens(rig.fx * scale, 0, (rig.cx + 0.5) * scale - 0.5, 0, rig.fy * scale,
                         (rig.cy + 0.5) * scale - 0.5, 0, 0, 1);
  const cv::Affine3d now_from_then = world_from_camera.inv() * partner->world_from_camera;
  std::vector<Track> tracks = find_tracks(Band(grey, partner->grey, rows, lens, now_from_then), range, rows, cell_px,
                                          static_cast<float>(kNearest * height_m));
  if (tracks.size() < kLeastTracks) return {};

  const cv::Size cells = rig.size / cell_px;
  Parallax parallax{cell_px, cv::Mat1f::zeros(cells), cv::Mat1f::zeros(cells)};
  const float median_miss_px = take_out_turn(lens, tracks);
  triangulate(tracks, median_miss_px, static_cast<float>(now_from_then.translation()[2]), parallax);
  keep_supported(parallax);
  parallax.codes = judge_shapes(parallax, ground, rows);
  return parallax;
}

}  // namespace terracut
