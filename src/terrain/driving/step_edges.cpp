#include "driving/step_edges.hpp"

#include <algorithm>
#include <array>

namespace terracut {

void StepEdges::pass_ground(const TerrainPoint& point) {
  // The recent level is a mean over about this many rays of ground, which is more than a matcher's window.
  constexpr float kRecentRays = 16;
  recent_level_m_ += (point.z - recent_level_m_) / kRecentRays;
}

float StepEdges::depth_of(int at, int row, const TerrainPoint& last_ground) const {
  const float measured = 1 / relief_.edge_inverse_depth(at);
  return fan_.makes_blunders ? unblurred_depth(measured, at, row, last_ground) : measured;
}

/// At a drop, a matcher's window holds only ground that is nearer than the edge, so the edge comes out too near and
/// too high. Its row on the level of the ground before it is the better guide.
float StepEdges::unblurred_depth(float measured, int at, int row, const TerrainPoint& last_ground) const {
  // The edge stays beyond this share of the column's measured ground, and moves out by at most this factor.
  constexpr float kNearestShare = 0.97F;
  constexpr float kMostShift = 1.15F;
  constexpr int kRaysBeyond = 4;
  const TerrainPoint ray = strip_.ray(static_cast<float>(row));
  const float depth = std::max(measured, kNearestShare * last_ground.x / ray.x);
  const int beyond = at - kRaysBeyond * fan_.columns;
  const bool drops =
      beyond >= 0 && relief_.has_echo(beyond) && relief_.point(beyond).z < recent_level_m_ - relief_.least_step_m(at);
  const std::optional<TerrainPoint> on_level = strip_.on_level(recent_level_m_, static_cast<float>(row));
  return drops && on_level ? std::clamp(on_level->x / ray.x, depth, kMostShift * depth) : depth;
}

bool StepEdges::is_to_mark(int at, int row) const {
  if (!(relief_.edge_inverse_depth(at) > 0) || !relief_.is_telling(at) || !borders_reach(at, row)) return false;
  // Two whole levels differ more surely than two rays do, so this share of the least step tells them apart.
  constexpr float kLevelShare = 0.6F;
  if (fan_.makes_blunders && is_small_dip(at, row)) return parts_two_levels(at, relief_.least_step_m(at));
  return !relief_.is_weak(at) || parts_two_levels(at, std::max(step_m_, kLevelShare * relief_.least_step_m(at)));
}

/// A matcher's blunder on open ground looks like a dip of about its window's size. It stays unknown, and a real one
/// is marked once it is near enough to fill more rays.
bool StepEdges::is_small_dip(int at, int row) const {
  constexpr int kMostRays = 12;
  const auto is_level = [&](int other) {
    return std::abs(relief_.point(other).z - recent_level_m_) < relief_.least_step_m(other);
  };
  if (!is_level(at)) return false;
  for (int beyond = row - 1; beyond >= std::max(row - kMostRays, 0); --beyond) {
    const int other = fan_.index(column_, beyond);
    if (relief_.point(other).z - recent_level_m_ > relief_.least_step_m(other)) return false;
    if (reached_[other] != 0 && is_level(other)) return true;
  }
  return false;
}

/// A doubtful step is real all the same if the robot's ground lies on one side of it, and another level on the other.
bool StepEdges::parts_two_levels(int at, float least_apart_m) const {
  // These are clear of the step's blur, and reach further than a blunder is wide.
  constexpr std::array kColumnsAside = {8, 16, 24};
  if (column_ < kColumnsAside.back() || column_ + kColumnsAside.back() >= fan_.columns) return false;
  const int own_side = reached_[at - kColumnsAside[0]] != 0 ? -1 : 1;
  return std::ranges::all_of(kColumnsAside, [&](int aside) {
    const int own = at + own_side * aside;
    const int other = at - own_side * aside;
    return reached_[own] != 0 && reached_[other] == 0 && relief_.has_echo(other) &&
           std::abs(relief_.point(own).z - relief_.point(other).z) > least_apart_m;
  });
}

/// Whether reachable ground lies beside a step's edge, in the image and in range.
bool StepEdges::borders_reach(int at, int row) const {
  const auto is_beside = [&](int column, int other_row) {
    if (column < 0 || column >= fan_.columns || other_row >= fan_.rows) return false;
    const int other = fan_.index(column, other_row);
    return reached_[other] != 0 && relief_.point(at).z - relief_.point(other).z < kRaisedM + step_m_;
  };
  for (int away = 1; away <= kNeighbourhood; ++away) {
    if (is_beside(column_, row + away) || is_beside(column_ - away, row) || is_beside(column_ + away, row)) return true;
  }
  return false;
}

}  // namespace terracut
