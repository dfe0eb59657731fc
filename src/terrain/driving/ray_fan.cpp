#include "terracut/terrain/ray_fan.hpp"

#include <algorithm>
#include <utility>

#include "driving/far_view.hpp"
#include "driving/reach.hpp"
#include "driving/step_edges.hpp"

namespace terracut {
namespace {

/// A mark is left out if the noise in its range is over this share of it. It would close open ground.
constexpr float kWorstRangeNoise = 0.065F;
/// An obstacle must fill this many rays of a column.
constexpr int kLeastRays = 3;
/// What is suspect needs this many times the least step as well, and anything else twice.
constexpr float kRaisedSteps = 0.8F;
/// Where something too close to measure is marked. Depth cameras measure from about here.
constexpr float kTooCloseM = 0.25F;
/// Rays are of one face if their ranges differ by no more than the noise and this share.
constexpr float kPooledShare = 0.02F;
/// Ground is drawn in lines of about this length, in which it is as good as straight.
constexpr float kLineLengthM = 0.1F;

/// Goes up one column of a fan, which is outwards over the ground, and says what it passes.
class ColumnSurvey {
 public:
  struct Shared {
    const RayFan& fan;
    const FanRelief& relief;
    const DrivingLimits& limits;
    std::vector<std::uint8_t> reached;
    std::vector<Sighting> sightings;
  };

  ColumnSurvey(Shared& shared, int column)
      : fan_(shared.fan),
        relief_(shared.relief),
        shared_(shared),
        column_(column),
        strip_(fan_, column, shared.sightings),
        far_view_(fan_, relief_, column, shared.limits.clearance_m, strip_),
        edges_(fan_, relief_, shared.reached, shared.limits.step_m, column, strip_) {}

  void survey() {
    for (int row = fan_.rows - 1; row >= 0; --row) {
      const int at = fan_.index(column_, row);
      const bool measured_ground = shared_.reached[at] != 0 && relief_.is_telling(at);
      if (shared_.reached[at] != 0) last_reached_ = relief_.point(at);
      if (!measured_ground) end_ground_line();
      if (is_standing(at)) {
        add_to_face(at, row);
      } else {
        end_face();
      }
      if (measured_ground) {
        pass_ground(at, row);
      } else if (fan_.echoes[at] == RayFan::kVoid || fan_.echoes[at] == RayFan::kTooClose ||
                 (in_void_ && !relief_.has_echo(at))) {
        pass_void(at, row);
      } else if (relief_.has_echo(at) && shared_.reached[at] == 0 && relief_.is_telling(at)) {
        pass_other_surface(at, row);
      } else if (inferring_) {
        inferring_ = !is_beside_a_lower_level(row) && far_view_.pass(row, last_ground_);
      }
      in_void_ = fan_.echoes[at] == RayFan::kVoid || (in_void_ && !relief_.has_echo(at));
      if (edges_.is_to_mark(at, row)) mark_step(at, row);
    }
    end_ground_line();
    end_face();
    mark_edge_of_void();
  }

 private:
  struct Face {
    int rays = 0;
    float inverse_depth = 0, top_m = 0, bottom_m = 0, row = 0;
  };

  /// A column whose own echoes are too noisy to show a drop is told of it by its neighbours.
  bool is_beside_a_lower_level(int row) const {
    for (int column = std::max(column_ - StepEdges::kNeighbourhood, 0);
         column <= std::min(column_ + StepEdges::kNeighbourhood, fan_.columns - 1); ++column) {
      const int at = fan_.index(column, row);
      if (shared_.reached[at] == 0 && relief_.is_telling(at) &&
          last_ground_.z - relief_.point(at).z > relief_.least_step_m(at))
        return true;
    }
    return false;
  }

  void pass_ground(int at, int row) {
    const TerrainPoint& point = relief_.point(at);
    if (!line_start_) line_start_ = inferring_ && last_ground_row_ == row + 1 ? last_ground_ : point;
    // What lies behind an obstacle can be measured, but is not inferred.
    inferring_ = !blocked_;
    last_ground_ = point;
    edges_.pass_ground(point);
    last_ground_row_ = row;
    line_step_m_ = relief_.least_step_m(at);
    line_noise_m_ = relief_.height_noise_m(at);
    void_rays_ = 0;
    if (std::abs(point.x - line_start_->x) < kLineLengthM) return;
    end_ground_line();
    line_start_ = point;
  }

  void end_ground_line() {
    if (line_start_) strip_.add(Sighting::kGround, *line_start_, last_ground_, line_step_m_, line_noise_m_);
    line_start_.reset();
  }

  void pass_void(int at, int row) {
    inferring_ = false;
    strip_.add_on_level(Sighting::kNotGround, last_ground_.z, row);
    if (fan_.echoes[at] == RayFan::kTooClose) {
      const TerrainPoint ray = strip_.ray(static_cast<float>(row));
      const TerrainPoint place{kTooCloseM * ray.x, kTooCloseM * ray.y, 0};
      // Its place is only a guess, so one glimpse of it does not last.
      if (!std::exchange(marked_too_close_, true))
        strip_.add(Sighting::kObstacle, place, place, fan_.height_m, kTooCloseM);
    } else if (last_ground_row_ >= 0 && last_ground_row_ - row <= void_rays_ + kLeastRays) {
      ++void_rays_;
    }
  }

  void pass_other_surface(int at, int row) {
    inferring_ = false;
    const TerrainPoint& point = relief_.point(at);
    const float below = last_ground_.z - point.z;
    if (below > relief_.least_step_m(at)) {
      // The ray has passed through where the ground was expected.
      strip_.add_on_level(Sighting::kNotGround, last_ground_.z, row);
    } else if (-below < shared_.limits.step_m && !relief_.is_barrier(at)) {
      void_rays_ = 0;  // Level ground behind a void shows that to be a puddle or a dark patch, and no drop.
    }
    const int nearer = at + fan_.columns;
    if (!relief_.is_barrier(at) && row + 1 < fan_.rows && relief_.has_echo(nearer) && !relief_.is_barrier(nearer) &&
        std::abs(below) > shared_.limits.step_m && std::abs(below) < kRaisedM + shared_.limits.step_m &&
        std::abs(relief_.point(nearer).x - point.x) < 0.1F * point.x)
      strip_.add(Sighting::kNotGround, relief_.point(nearer), point);
  }

  bool is_standing(int at) const {
    if (!relief_.has_echo(at) || shared_.reached[at] != 0) return false;
    const TerrainPoint& point = relief_.point(at);
    const float above = point.z - last_ground_.z;
    if (above > shared_.limits.clearance_m) return false;
    // A matcher's terraces on a ramp are upright, but the surface through them is not.
    if (fan_.makes_blunders && relief_.looks_level(at)) return false;
    // At the side of a jump in range, echoes lie in mid-air.
    const float* inverse = &fan_.inverse_depth[at];
    const bool inside = column_ > 0 && column_ + 1 < fan_.columns;
    // That is where range differs by this share between the rays on either side.
    constexpr float kSideJump = 0.06F;
    if (inside && inverse[-1] > 0 && inverse[1] > 0 &&
        std::abs(inverse[1] - inverse[-1]) > kSideJump * *inverse + 3 * relief_.noise(at))
      return false;
    if ((relief_.shape(at) & (FanRelief::kRising | FanRelief::kWeak)) == FanRelief::kRising) return true;
    const float doubt_m = 2 * relief_.noise(at) / (*inverse * *inverse);
    const float run = std::max(0.0F, range_of(point) - range_of(last_reached_) - doubt_m);
    const float steps = fan_.echoes[at] != RayFan::kMeasured ? kRaisedSteps : 2;
    return point.z - last_reached_.z >
           std::max(kRaisedM, steps * relief_.least_step_m(at)) +
               std::min(shared_.limits.slope * run, fan_.echoes[at] != RayFan::kMeasured ? 4 * kRaisedM : HUGE_VALF);
  }

  /// Rays at one depth are pooled, which places their mark better than any one of them could.
  void add_to_face(int at, int row) {
    const float inverse = fan_.inverse_depth[at];
    if (face_.rays > 0 && std::abs(inverse - face_.inverse_depth) > 3 * relief_.noise(at) + kPooledShare * inverse)
      end_face();
    const float height_m = relief_.point(at).z - last_ground_.z;
    if (face_.rays++ == 0) face_.bottom_m = height_m;
    face_.inverse_depth += (inverse - face_.inverse_depth) / static_cast<float>(face_.rays);
    face_.row += (static_cast<float>(row) - face_.row) / static_cast<float>(face_.rays);
    face_.top_m = height_m;
  }

  void end_face() {
    // The errors of neighbouring rays are alike, so only a tall face gains from its many.
    constexpr float kRaysPerError = 6;
    // A matcher's blunder is about as tall as its window. A face of fewer rays counts if its range is good,
    // and if it is far enough off for them to span more than grass does.
    constexpr int kLeastRaysWithBlunders = 9;
    constexpr float kGrassM = 0.08F;
    const Face face = std::exchange(face_, {});
    if (face.rays < kLeastRays) return;
    const float share = relief_.noise(fan_.index(column_, static_cast<int>(face.row))) / face.inverse_depth;
    const float span_m = static_cast<float>(face.rays) * -fan_.per_row.z / face.inverse_depth;
    if (fan_.makes_blunders && face.rays < kLeastRaysWithBlunders &&
        (share > RayFan::kGoodRangeNoise || span_m < kGrassM))
      return;
    if (share > kWorstRangeNoise * std::clamp(std::sqrt(static_cast<float>(face.rays) / kRaysPerError), 1.0F, 2.0F))
      return;
    blocked_ = true;
    inferring_ = false;
    TerrainPoint place = strip_.point(face.row, 1 / face.inverse_depth);
    place.z = last_ground_.z;
    // A table's top is no face, and covers the whole stretch of range that was pooled.
    const float half =
        face.bottom_m > kRaisedM && std::abs(face.top_m - face.bottom_m) < shared_.limits.step_m ? 2 * kPooledShare : 0;
    strip_.add(Sighting::kObstacle, stretched(place, 1 - half), stretched(place, 1 + half),
               std::max(face.top_m, std::abs(face.top_m - face.bottom_m)), share / face.inverse_depth,
               std::max(face.bottom_m, 0.0F));
  }

  void mark_step(int at, int row) {
    const TerrainPoint ray = strip_.ray(static_cast<float>(row));
    const TerrainPoint point = strip_.point(static_cast<float>(row), edges_.depth_of(at, row, last_ground_));
    // The mark covers its ray's whole stretch of ground, so that a kerb that leads away is an unbroken line.
    const float half = std::min(0.5F * fan_.per_row.z / std::min(ray.z, -1e-3F), kPooledShare);
    strip_.add(Sighting::kObstacle, stretched(point, 1 - half), stretched(point, 1 + half), relief_.step_size_m(at),
               relief_.noise(at) / (fan_.inverse_depth[at] * fan_.inverse_depth[at]));
    blocked_ = true;
    inferring_ = false;
  }

  /// Ground that ends in a void, and does not go on behind it, ends at a drop or at something that returns no echo.
  void mark_edge_of_void() {
    // Depth that was aligned to another camera has a ragged blank border, of up to this share of its width.
    constexpr int kBorderOneIn = 8;
    if (std::min(column_, fan_.columns - 1 - column_) < fan_.columns / kBorderOneIn) return;
    if (void_rays_ >= kLeastRays)
      strip_.add(Sighting::kObstacle, last_ground_, last_ground_, fan_.height_m,
                 line_noise_m_ * last_ground_.x / fan_.height_m);
  }

  const RayFan& fan_;
  const FanRelief& relief_;
  Shared& shared_;
  int column_;
  FanColumn strip_;
  FarView far_view_;
  StepEdges edges_;

  TerrainPoint last_ground_{0, 0, 0};
  TerrainPoint last_reached_{0, 0, 0};  ///< The same, or further on where range is too noisy to count.
  int last_ground_row_ = -1;
  std::optional<TerrainPoint> line_start_;
  float line_step_m_ = 0;
  float line_noise_m_ = 0;
  Face face_;
  bool inferring_ = false;
  bool blocked_ = false;
  bool in_void_ = false;  ///< It goes on until the next echo.
  bool marked_too_close_ = false;
  int void_rays_ = 0;
};

}  // namespace

std::vector<Sighting> survey_fan(const RayFan& fan, const DrivingLimits& limits) {
  const FanRelief relief(fan, limits);
  ColumnSurvey::Shared shared{fan, relief, limits, find_reach(fan, relief, limits)};
  for (int column = 0; column < fan.columns; ++column) ColumnSurvey(shared, column).survey();
  return std::move(shared.sightings);
}

}  // namespace terracut
