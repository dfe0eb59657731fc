#include "driving/far_view.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace terracut {

FarView::FarView(const RayFan& fan, const FanRelief& relief, int column, float clearance_m, FanColumn& strip)
    : fan_(fan), relief_(relief), column_(column), strip_(strip) {
  if (fan.triangulated.empty()) return;
  float last = 0;
  for (int row = fan.rows - 1; row >= 0; --row) {
    const float inverse = fan.triangulated[fan.index(column, row)];
    if (inverse == 0 || inverse == std::exchange(last, inverse)) continue;
    const TerrainPoint point = strip.point(static_cast<float>(row), 1 / inverse);
    if (point.z > clearance_m) continue;
    nearest_triangulated_m_ = std::min(nearest_triangulated_m_, point.x);
    strip.add(Sighting::kTriangulatedObstacle, {point.x, point.y, 0}, {point.x, point.y, 0});
  }
}

bool FarView::pass(int row, const TerrainPoint& last_ground) {
  // A noisy echo still overrules appearance if it is further from the last ground than this slope explains.
  constexpr float kGentleSlope = 0.05F;
  const int at = fan_.index(column_, row);
  if (fan_.looks[at] == RayFan::kLooksLikeObstacle) {
    place_foot(row, last_ground);
    return false;
  }
  if (relief_.has_echo(at) && echoes_lie_lower(row, last_ground)) return false;
  const TerrainPoint& echo = relief_.point(at);
  const bool contradicted =
      relief_.has_echo(at) &&
      std::abs(echo.z - last_ground.z) > relief_.least_step_m(at) + kGentleSlope * (echo.x - last_ground.x);
  if (fan_.looks[at] == RayFan::kLooksLikeGround && !contradicted) {
    infer_ground(row, last_ground.z);
    unsure_rays_ = 0;
  } else {
    ++unsure_rays_;
  }
  return true;
}

bool FarView::echoes_lie_lower(int row, const TerrainPoint& last_ground) const {
  // Further apart than a matcher's window, so that their errors are unrelated.
  constexpr std::array kApart = {-6, 0, 6};
  // Where most agree, this share of the least step is enough, beyond what ground may fall by.
  constexpr float kStepShare = 0.4F;
  constexpr float kUsualFall = 0.01F;
  constexpr int kLeastAgreeing = 5;
  int lower = 0;
  for (const int aside : kApart) {
    for (const int up : {0, kApart[2] / 2, kApart[2]}) {
      const int at = fan_.index(std::clamp(column_ + aside, 0, fan_.columns - 1), std::max(row - up, 0));
      const TerrainPoint& echo = relief_.point(at);
      lower += relief_.has_echo(at) &&
               last_ground.z - echo.z > kStepShare * relief_.least_step_m(at) + kUsualFall * (echo.x - last_ground.x);
    }
  }
  return lower >= kLeastAgreeing;
}

float FarView::rows_below_horizon(int row) const { return strip_.ray(static_cast<float>(row)).z / fan_.per_row.z; }

/// Free space ends short of a foot, by as much as that may be misplaced. The rays to either side must agree, since
/// a narrow finger of ground in the mask is more often a patch on a wall than a way through it.
bool FarView::looks_clear_beyond(int row) const {
  const int beyond = row - fan_.foot_doubt_rows;
  const int aside = fan_.foot_doubt_rows;
  return beyond >= 0 && std::ranges::all_of(std::array{column_ - aside, column_, column_ + aside}, [&](int column) {
           return fan_.looks[fan_.index(std::clamp(column, 0, fan_.columns - 1), beyond)] == RayFan::kLooksLikeGround;
         });
}

void FarView::infer_ground(int row, float level_m) {
  // Nearer to the horizon than these rows and foot doubts, a misplaced foot is off by a third of its range or more.
  constexpr float kHorizonDoubtRows = 6;
  constexpr float kLeastFootDoubts = 1.8F;
  // With no parallax to check it, the mask's ground may climb this many rows more up a wall of the ground's own colour.
  constexpr float kUncheckedRows = 7;
  const float doubt_rows = kHorizonDoubtRows + (fan_.triangulated.empty() ? kUncheckedRows : 0);
  // Ground stops at this share of the way to what parallax has placed, which allows for the noise in that.
  constexpr float kShortOfParallax = 0.95F;
  if (rows_below_horizon(row) <= doubt_rows + kLeastFootDoubts * static_cast<float>(fan_.foot_doubt_rows) ||
      !looks_clear_beyond(row))
    return;
  const std::optional<TerrainPoint> end = strip_.on_level(level_m, static_cast<float>(row) - 0.5F);
  if (!end || end->x > kShortOfParallax * nearest_triangulated_m_) return;
  strip_.add_on_level(Sighting::kInferredGround, level_m, row);
  inferred_end_ = *end;
}

/// By the best means at hand: parallax, noisy echoes, or the row alone.
void FarView::place_foot(int row, const TerrainPoint& last_ground) {
  // The foot lies on a border, where appearance is unsure. Over more rays than this, its place is in doubt.
  constexpr int kMostUnsure = 12;
  // Pooled echoes make a mark if the noise in each is under this share of its range.
  constexpr float kMostEchoNoise = 0.08F;
  // The row alone places a foot only this many foot doubts below the horizon.
  constexpr float kLeastFootDoubts = 2.3F;
  // The mark runs back from the foot by this factor, since a foot is more often placed too near, in its shadow.
  constexpr float kMarkDepth = 1.04F;
  if (unsure_rays_ > kMostUnsure) return;
  const float foot_row = static_cast<float>(row) + 0.5F * static_cast<float>(unsure_rays_);
  std::optional<TerrainPoint> foot;
  if (const std::optional<float> ahead_m = triangulated_foot_m(row)) {
    extend_ground_to(*ahead_m, foot_row, last_ground);
  } else if (const std::optional<TerrainPoint> echo = pooled_echo_above(row)) {
    if (echo->z > last_ground.z && relief_.noise(fan_.index(column_, row)) * echo->x < kMostEchoNoise)
      foot = {echo->x, echo->y, last_ground.z};
  } else if (rows_below_horizon(row) > kLeastFootDoubts * static_cast<float>(fan_.foot_doubt_rows)) {
    foot = strip_.on_level(last_ground.z, foot_row);
  }
  if (foot) strip_.add(Sighting::kInferredObstacle, *foot, stretched(*foot, kMarkDepth));
}

std::optional<float> FarView::triangulated_foot_m(int row) const {
  // One cell of parallax to either side.
  constexpr std::array kColumnsAside = {0, -1, 1, -2, 2};
  if (fan_.triangulated.empty()) return std::nullopt;
  for (int above = row; above >= std::max(0, row - 3 * fan_.foot_doubt_rows / 2); --above) {
    for (const int aside : kColumnsAside) {
      const int column = std::clamp(column_ + aside, 0, fan_.columns - 1);
      if (const float inverse = fan_.triangulated[fan_.index(column, above)]; inverse > 0)
        return fan_.point(static_cast<float>(column), static_cast<float>(above), 1 / inverse).x;
    }
  }
  return std::nullopt;
}

/// Where parallax confirms a foot, the ground before it needs no margin for a misplaced one.
void FarView::extend_ground_to(float ahead_m, float foot_row, const TerrainPoint& last_ground) {
  constexpr float kShareOfTheWay = 0.93F;
  // A foot that is further off the last level than this slope explains is not where the ground ends.
  constexpr float kMostSlope = 0.03F;
  const TerrainPoint ray = strip_.ray(foot_row);
  const TerrainPoint from = inferred_end_.x > last_ground.x ? inferred_end_ : last_ground;
  const TerrainPoint to = strip_.point(foot_row, kShareOfTheWay * std::min(ahead_m, nearest_triangulated_m_) / ray.x);
  const float rise = strip_.point(foot_row, ahead_m / ray.x).z - last_ground.z;
  if (to.x > from.x && std::abs(rise) < kMostSlope * ahead_m)
    strip_.add(Sighting::kInferredGround, from, {to.x, to.y, from.z});
}

std::optional<TerrainPoint> FarView::pooled_echo_above(int row) const {
  // About as tall as a matcher's window. At least half must have an echo.
  constexpr int kRays = 10;
  int count = 0;
  int rows = 0;
  float inverse = 0;
  for (int above = row; above > std::max(-1, row - kRays); --above) {
    if (!relief_.has_echo(fan_.index(column_, above))) continue;
    ++count;
    rows += above;
    inverse += fan_.inverse_depth[fan_.index(column_, above)];
  }
  if (count < kRays / 2) return std::nullopt;
  return strip_.point(static_cast<float>(rows) / static_cast<float>(count), static_cast<float>(count) / inverse);
}

}  // namespace terracut
