#include "driving/reach.hpp"

#include <algorithm>

namespace terracut {
namespace {

/// Ground does not spread through a gap in a barrier that is only a few rays wide, since that is more likely noise.
constexpr int kMargin = 2;
/// The robot's own level is looked for up to this many times as far as the nearest ground in the column.
constexpr float kSeedDepthRatio = 1.3F;
/// What a gap in the echoes hides may be a step, so ground beyond one may differ only by a gentle slope.
constexpr float kSlopeAcrossGaps = 0.03F;

/// Ground behind a stone or a pole may have risen or fallen by this slope, and still be the same level.
constexpr float kSlopeBehindSteps = 0.005F;
/// A column that starts with this many rays of another level stays on it.
constexpr int kRaysOfALevel = 12;
/// Two levels side by side are compared this many rays from where they meet, which is clear of any blur.
constexpr int kLevelsApart = 6;

std::vector<std::uint8_t> widened_barriers(const RayFan& fan, const FanRelief& relief) {
  std::vector<std::uint8_t> wide(fan.echoes.size());
  for (int row = 0; row < fan.rows; ++row) {
    for (int column = 0; column < fan.columns; ++column) {
      if (!relief.is_barrier(fan.index(column, row))) continue;
      const int first = std::max(column - kMargin, 0);
      const int count = std::min(column + kMargin + 1, fan.columns) - first;
      for (int near = std::max(row - 1, 0); near <= std::min(row + 1, fan.rows - 1); ++near)
        std::fill_n(&wide[fan.index(first, near)], count, 1);
    }
  }
  return wide;
}

/// The depth of the robot's own level in the lowest row that has many echoes. At a view's ragged sides, a column may
/// have its first echo much further out, where one wrong height would pass for that level.
float nearest_level_depth(const RayFan& fan) {
  constexpr int kOneIn = 4;
  for (int row = fan.rows - 1; row >= 0; --row) {
    const auto first = fan.echoes.begin() + fan.index(0, row);
    const float descent = -std::max(fan.ray(0, static_cast<float>(row)).z,
                                    fan.ray(static_cast<float>(fan.columns), static_cast<float>(row)).z);
    if (std::count(first, first + fan.columns, RayFan::kMeasured) * kOneIn >= fan.columns)
      return descent > 0 ? fan.height_m / descent : HUGE_VALF;
  }
  return HUGE_VALF;
}

/// How a column stands, on the way up it.
struct Column {
  int last_reached = -1;
  float nearest_depth = 0;
  bool crossed_step = false;  ///< Since its last ground.
  int other_level_rays = 0;   ///< Before any ground: those that were level, but not at the robot's height.
  bool open = true;           ///< Nothing has been in the way since its last ground, or since the robot.
};

class Follower {
 public:
  Follower(const RayFan& fan, const FanRelief& relief, const DrivingLimits& limits)
      : fan_(fan),
        relief_(relief),
        limits_(limits),
        near_barrier_(widened_barriers(fan, relief)),
        reached_(fan.echoes.size()),
        columns_(fan.columns),
        farthest_seed_(kSeedDepthRatio * kSeedDepthRatio * nearest_level_depth(fan)) {}

  std::vector<std::uint8_t> follow() && {
    for (int row = fan_.rows - 1; row >= 0; --row) {
      for (int column = 0; column < fan_.columns; ++column) go_outwards(column, row);
      for (int column = 1; column < fan_.columns; ++column) go_sideways(column - 1, column, row);
      for (int column = fan_.columns - 2; column >= 0; --column) go_sideways(column + 1, column, row);
    }
    take_margins();
    return std::move(reached_);
  }

 private:
  bool is_passable(int at) const {
    // Where range is good, the search for steps is the better judge. Where it is noisy, a suspicion stands.
    const bool cleared = fan_.echoes[at] == RayFan::kSuspect &&
                         relief_.noise(at) < RayFan::kGoodRangeNoise * fan_.inverse_depth[at] &&
                         relief_.looks_level(at);
    return (fan_.echoes[at] == RayFan::kMeasured || cleared) && near_barrier_[at] == 0;
  }

  bool is_own_level(int at, const Column& state) const {
    if (!fan_.own_level_within_m ||
        1 / fan_.inverse_depth[at] > std::min(kSeedDepthRatio * state.nearest_depth, farthest_seed_))
      return false;
    const TerrainPoint& point = relief_.point(at);
    // Near the edge of the tolerance, noise alone would let a few rays of another level in.
    const float within =
        std::max(*fan_.own_level_within_m - 2 * relief_.height_noise_m(at), *fan_.own_level_within_m / 2);
    return std::abs(point.z) < within || (fan_.ramp && std::abs(point.z - fan_.ramp->at(point)) < within);
  }

  bool is_off_own_level(int at) const {
    const TerrainPoint& point = relief_.point(at);
    const float within = fan_.own_level_within_m.value_or(0) + limits_.step_m / 2;
    return std::abs(point.z) > within && !(fan_.ramp && std::abs(point.z - fan_.ramp->at(point)) < within);
  }

  /// The search for steps needs echoes on both sides, so it cannot judge the last few of a column. They may be all that
  /// shows of a lower level.
  bool ends_in_a_drop(int at) const {
    constexpr int kLastRays = 6;
    constexpr int kComparedRays = 3;
    const int beyond = at - kLastRays * fan_.columns;
    const int before = at + kComparedRays * fan_.columns;
    if ((beyond >= 0 && relief_.has_echo(beyond)) || before >= std::ssize(reached_) || !relief_.has_echo(before))
      return false;
    return relief_.point(before).z - relief_.point(at).z > relief_.least_step_m(at);
  }

  bool carries_on_from(int last, int at) const {
    if (last == at + fan_.columns) return !ends_in_a_drop(at);
    const TerrainPoint& from = relief_.point(last);
    const TerrainPoint& to = relief_.point(at);
    return std::abs(to.z - from.z) < relief_.least_step_m(at) / 2 + kSlopeAcrossGaps * std::abs(to.x - from.x);
  }

  void go_outwards(int column, int row) {
    const int at = fan_.index(column, row);
    Column& state = columns_[column];
    if (fan_.echoes[at] == RayFan::kNone || (fan_.echoes[at] == RayFan::kVoid && state.nearest_depth == 0)) return;
    if (state.nearest_depth == 0 && relief_.has_echo(at)) state.nearest_depth = 1 / fan_.inverse_depth[at];
    // Beside a barrier that is in another column, this one may well go on.
    if (relief_.has_echo(at) && !relief_.is_barrier(at) && !is_passable(at) && state.last_reached >= 0) {
      state.open = state.open && carries_on_from(state.last_reached, at);
      return;
    }
    state.crossed_step =
        state.crossed_step || (relief_.shape(at) & (FanRelief::kStep | FanRelief::kWeak)) == FanRelief::kStep;
    state.other_level_rays += state.last_reached < 0 && is_passable(at) && is_off_own_level(at);
    state.open = state.open && is_passable(at);
    if (!state.open) return;
    if (state.last_reached < 0) {
      if (is_own_level(at, state)) reach(column, row);
    } else if (carries_on_from(state.last_reached, at)) {
      reach(column, row);
    } else {
      // A gap in the echoes has hidden a step. The allowance for slope would swallow it further out.
      state.open = false;
      state.crossed_step = true;
    }
  }

  void go_sideways(int from, int column, int row) {
    const int at = fan_.index(column, row);
    if (reached_[fan_.index(from, row)] == 0 || reached_[at] != 0 || !is_passable(at)) return;
    // What lies a step above or below the column's own last ground is another level, even if a gap in the edge leads
    // there.
    const int last = columns_[column].last_reached;
    if (last < 0 && columns_[column].other_level_rays > kRaysOfALevel && is_off_own_level(at)) return;
    const TerrainPoint& own = relief_.point(std::max(last, 0));
    const TerrainPoint& point = relief_.point(at);
    if (last >= 0 && columns_[column].crossed_step &&
        std::abs(point.z - own.z) >
            std::min(relief_.least_step_m(at), 2 * limits_.step_m) + kSlopeBehindSteps * (point.x - own.x))
      return;
    reach(column, row);
  }

  /// Where noise has swallowed the edge between two levels side by side, a ray belongs to the one that it is nearer to.
  bool is_on_other_level(int column, int row) const {
    // Two whole levels differ more surely than two rays do, so this share of the least step tells them apart.
    constexpr float kLevelShare = 0.5F;
    if (row + 1 == fan_.rows) return false;
    const int at = fan_.index(column, row);
    // The nearest ray on one side, in the row before, that is clear of any edge.
    const auto beside = [&](int direction) {
      int found = 0;
      for (int away = kLevelsApart; away <= 3 * kLevelsApart; away += kLevelsApart) {
        found = fan_.index(std::clamp(column + direction * away, 0, fan_.columns - 1), row + 1);
        if (near_barrier_[found] == 0) break;
      }
      return found;
    };
    int own = beside(-1);
    int other = beside(1);
    if (reached_[own] == reached_[other]) return false;
    if (reached_[other] != 0) std::swap(own, other);
    if (!relief_.has_echo(other) || relief_.is_barrier(other)) return false;
    const float own_z = relief_.point(own).z;
    const float other_z = relief_.point(other).z;
    const float z = relief_.point(at).z;
    return std::abs(other_z - own_z) > std::max(limits_.step_m, kLevelShare * relief_.least_step_m(at)) &&
           std::abs(z - other_z) < std::abs(z - own_z);
  }

  void reach(int column, int row) {
    if (is_on_other_level(column, row)) return;
    const int at = fan_.index(column, row);
    reached_[at] = 1;
    columns_[column].last_reached = at;
    columns_[column].open = true;
    columns_[column].crossed_step = false;
  }

  /// The margins were kept only against leaks. What is level with the ground beside it is ground too.
  void take_margins() {
    const std::vector<std::uint8_t> core = reached_;
    for (int row = 0; row + 1 < fan_.rows; ++row) {
      for (int column = kMargin; column + kMargin < fan_.columns; ++column) {
        const int at = fan_.index(column, row);
        if (near_barrier_[at] == 0 || fan_.echoes[at] != RayFan::kMeasured || relief_.is_barrier(at)) continue;
        for (const int other : {at + fan_.columns, at - kMargin, at + kMargin}) {
          if (core[other] != 0 && std::abs(relief_.point(other).z - relief_.point(at).z) < relief_.least_step_m(at) / 2)
            reached_[at] = 1;
        }
      }
    }
  }

  const RayFan& fan_;
  const FanRelief& relief_;
  DrivingLimits limits_;
  std::vector<std::uint8_t> near_barrier_;
  std::vector<std::uint8_t> reached_;
  std::vector<Column> columns_;
  float farthest_seed_;
};

}  // namespace

std::vector<std::uint8_t> find_reach(const RayFan& fan, const FanRelief& relief, const DrivingLimits& limits) {
  return Follower(fan, relief, limits).follow();
}

}  // namespace terracut
