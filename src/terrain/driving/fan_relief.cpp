#include "driving/fan_relief.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace terracut {
namespace {

/// A difference counts once it is this many times the noise. A look has some 50,000 rays, and hardly any may be wrong.
constexpr float kSignificant = 4.5F;
/// A step that is clear in one place is followed for as long as it is this share of the least that would show alone.
constexpr float kFaintShare = 0.85F;
/// Stereo matchers and depth cameras blur a jump in range over about this many rays to each side.
constexpr int kBlurRays = 2;
/// Along a row, a matcher spreads a low step over this many.
constexpr int kMatcherBlurRays = 7;
/// Comparisons span at most this many rows, which bounds how much of the near ground a step takes with it.
constexpr int kLongestReach = 16;
/// A ray that is nearly level still shows a height no better than one that descends this much.
constexpr float kLeastDescentShare = 0.3F;

float length_of(const TerrainPoint& vector) { return std::hypot(vector.x, vector.y, vector.z); }

}  // namespace

FanRelief::FanRelief(const RayFan& fan, const DrivingLimits& limits)
    : fan_(fan),
      limits_(limits),
      rows_per_radian_(1 / length_of(fan.per_row)),
      columns_per_radian_(1 / length_of(fan.per_column)),
      points_(fan.echoes.size()),
      noise_(fan.echoes.size()),
      least_steps_(fan.echoes.size()),
      shapes_(fan.echoes.size()),
      step_sizes_(fan.echoes.size()),
      edge_inverse_depths_(fan.echoes.size()) {
  for (int row = 0; row < fan.rows; ++row) {
    for (int column = 0; column < fan.columns; ++column) {
      const int at = fan.index(column, row);
      points_[at] =
          fan.point(static_cast<float>(column), static_cast<float>(row), has_echo(at) ? 1 / fan.inverse_depth[at] : 0);
    }
  }
  measure_noise();
  for (int at = 0; at < std::ssize(points_); ++at) {
    const float doubt_m = has_echo(at) ? kSignificant * height_noise_m(at) : HUGE_VALF;
    least_steps_[at] = fan.makes_blunders ? std::sqrt(limits.step_m * limits.step_m + doubt_m * doubt_m)
                                          : std::max(limits.step_m, doubt_m);
  }

  for (int row = 0; row < fan.rows; ++row) {
    for (int column = 0; column < fan.columns; ++column) {
      const int at = fan.index(column, row);
      if (!has_echo(at) || points_[at].z > limits.clearance_m + 2 * fan.height_m + limits.slope * points_[at].x / 2)
        continue;
      find_steep(column, row);
      if (fan.makes_blunders) find_mound(column, row);
      // Steps matter only on what may be ground, which is never seen from below.
      if ((shapes_[at] & kRising) != 0 || points_[at].z > fan.height_m) continue;
      const float face_rows = least_step_m(at) * fan.inverse_depth[at] * rows_per_radian_;
      const int reach = std::min(static_cast<int>(std::lrint(kBlurRays + face_rows / 2)), kLongestReach);
      find_step(column, row, true, reach);
      // A face that is taller than the first comparison spans, but too noisy to show as steep.
      find_step(column, row, true, std::min(2 * reach, kLongestReach));
      find_step(column, row, false, kBlurRays + 1);
      if (fan.makes_blunders) find_step(column, row, false, kMatcherBlurRays);
    }
  }
  drop_specks();
}

/// From the bend of low points along each row, in which slopes cancel. It includes the ground's own roughness. Lenses
/// are worse towards their edges and ground is patchy, so it is measured in blocks.
void FanRelief::measure_noise() {
  // Far enough for the errors of two rays to be unrelated.
  constexpr int kApart = 6;
  constexpr int kBlockRows = 12;
  constexpr int kBlockColumns = 40;
  constexpr std::size_t kLeastSamples = 40;
  // A third of all a - 2b + c are within this many standard deviations of each. Edges hardly move that low a quantile.
  constexpr float kLowBend = 1.055F;
  // An edge that crosses a block is no noise, so a block counts as at most this many times as noisy as its rows.
  constexpr float kNoisiestBlock = 2.5F;

  const auto deviation_of = [](std::vector<float>& bends, float otherwise) {
    if (bends.size() < kLeastSamples) return otherwise;
    std::ranges::nth_element(bends, bends.begin() + std::ssize(bends) / 3);
    return bends[bends.size() / 3] / kLowBend;
  };
  const int blocks = std::max(1, fan_.columns / kBlockColumns);
  std::vector<std::vector<float>> bends(blocks);
  std::vector<float> all;
  float of_rows = 0;
  for (int end = fan_.rows; end > 0; end -= kBlockRows) {
    const int first = std::max(0, end - kBlockRows);
    for (int row = first; row < end; ++row) {
      for (int column = kApart + row % 3; column + kApart < fan_.columns; column += 3) {
        const int at = fan_.index(column, row);
        const float* inverse = &fan_.inverse_depth[at];
        if (inverse[-kApart] == 0 || inverse[kApart] == 0 || fan_.echoes[at] != RayFan::kMeasured ||
            points_[at].z > fan_.height_m / 2)
          continue;
        all.push_back(std::abs(inverse[-kApart] - 2 * *inverse + inverse[kApart]));
        bends[column * blocks / fan_.columns].push_back(all.back());
      }
    }
    of_rows = std::max(deviation_of(all, of_rows), fan_.least_noise);
    all.clear();
    for (int block = 0; block < blocks; ++block) {
      const float noise = std::clamp(deviation_of(bends[block], of_rows), of_rows, kNoisiestBlock * of_rows);
      bends[block].clear();
      for (int row = first; row < end; ++row)
        std::fill(noise_.begin() + fan_.index(block * fan_.columns / blocks, row),
                  noise_.begin() + fan_.index((block + 1) * fan_.columns / blocks, row), noise);
    }
  }
}

float FanRelief::height_noise_m(int at) const {
  // An error in range moves a point along its ray, so the nearer to level that is, the surer its height.
  const float descent = std::max(fan_.height_m - points_[at].z, kLeastDescentShare * fan_.height_m);
  return descent * noise_[at] / fan_.inverse_depth[at];
}

/// Noise and grass make specks, where a kerb or a stone makes a patch that stands well clear of the limit.
void FanRelief::drop_specks() {
  // A patch's weight sums, over its rays, the square of how far each is over the limit, as a share of that.
  // Little is needed to keep ground from spreading, and more for a mark.
  constexpr float kWeightToBlock = 0.3F;
  constexpr float kWeightToMark = 2;
  constexpr float kWeightToBlockWithBlunders = 1.5F;
  constexpr float kWeightToMarkWithBlunders = 40;
  // With blunders, the limit for a mark allows this many times the noise.
  constexpr float kSignificantWithBlunders = 5;
  // A ray weighs this many times as much if it was judged an obstacle by other means too.
  constexpr float kAgreedFactor = 6;
  const auto mark_limit_m = [&](int at) {
    if (!fan_.makes_blunders) return least_steps_[at];
    // High on a ramp, a matcher's terraces make steps as large as they do on the robot's own level.
    const float on_level_m = (shapes_[at] & kSteep) == 0 ? fan_.height_m * noise_[at] / fan_.inverse_depth[at] : 0;
    return limits_.step_m + kSignificantWithBlunders * std::max(height_noise_m(at), on_level_m);
  };
  const auto weight_of = [&](int at, float limit_m) {
    const float over = std::clamp(step_sizes_[at] / limit_m - 1, 0.0F, 3.0F);
    return over * over;
  };

  std::vector<std::uint8_t> seen(shapes_.size());
  for (int start = 0; start < std::ssize(shapes_); ++start) {
    if (shapes_[start] == 0 || seen[start] != 0) continue;
    const std::vector<int> patch = patch_from(start, seen);
    float to_block = 0;
    float to_mark = 0;
    for (const int at : patch) {
      to_block += weight_of(at, least_steps_[at]);
      to_mark += weight_of(at, mark_limit_m(at)) * (fan_.echoes[at] != RayFan::kMeasured ? kAgreedFactor : 1);
    }
    const bool marked = to_mark >= (fan_.makes_blunders ? kWeightToMarkWithBlunders : kWeightToMark);
    for (const int at : patch) {
      // A blunder that happens to touch a real edge is no part of it.
      if (!marked || (fan_.makes_blunders && step_sizes_[at] < mark_limit_m(at))) shapes_[at] |= kWeak;
      if (!marked && to_block < (fan_.makes_blunders ? kWeightToBlockWithBlunders : kWeightToBlock)) shapes_[at] = 0;
    }
  }
}

std::vector<int> FanRelief::patch_from(int start, std::vector<std::uint8_t>& seen) const {
  // An edge that leads away crosses several columns in each row.
  constexpr int kColumnsApart = 2;
  std::vector<int> patch = {start};
  seen[start] = 1;
  for (std::size_t next = 0; next < patch.size(); ++next) {
    const int at = patch[next];
    const int column = at % fan_.columns;
    for (int down = -1; down <= 1; ++down) {
      for (int right = std::max(-kColumnsApart, -column); right <= std::min(kColumnsApart, fan_.columns - 1 - column);
           ++right) {
        const int other = at + down * fan_.columns + right;
        if (other >= 0 && other < std::ssize(shapes_) && shapes_[other] != 0 && std::exchange(seen[other], 1) == 0)
          patch.push_back(other);
      }
    }
  }
  return patch;
}

void FanRelief::find_steep(int column, int row) {
  // The shortest comparison spans a face of this many times the least step.
  constexpr float kSpanSteps = 1.5F;
  // In standard deviations of range. A matcher's terraces make parts of any ramp look steep.
  constexpr float kSteepSignificant = 4;
  constexpr float kSteepSignificantWithBlunders = 6;
  // A face that is too noisy to show over a few rays may show over more, up to about this height.
  constexpr float kTallestSpanM = 0.8F;
  const int at = fan_.index(column, row);
  const float least_rise = least_steps_[at];
  const float rows_per_m = fan_.inverse_depth[at] * rows_per_radian_;
  const int shortest = std::clamp(static_cast<int>(kSpanSteps * least_rise * rows_per_m) / 2 + 1, 2, kLongestReach);
  const int longest = std::clamp(static_cast<int>(kTallestSpanM * rows_per_m / 2), shortest, 4 * kLongestReach);
  const auto pair_at = [&](int reach) {
    return std::pair(at + std::min(reach, fan_.rows - 1 - row) * fan_.columns,
                     at - std::min(reach, row) * fan_.columns);
  };
  for (int reach = shortest; reach <= longest; reach *= 2) {
    const auto [near, far] = pair_at(reach);
    if (!has_echo(near) || !has_echo(far)) continue;
    const TerrainPoint& a = points_[near];
    const TerrainPoint& b = points_[far];
    const float rise = b.z - fan_.level.at(b) - (a.z - fan_.level.at(a));
    // Level ground here is not made steep by what lies further off.
    if (std::abs(rise) < least_rise / 2) return;
    if (std::abs(rise) < least_rise) continue;
    // Noise could have moved the far point along its ray by this share.
    const float doubt = (fan_.makes_blunders ? kSteepSignificantWithBlunders : kSteepSignificant) * noise_[at] /
                        fan_.inverse_depth[far];
    const float range_b = std::sqrt(b.x * b.x + b.y * b.y);
    const float run = range_b - std::sqrt(a.x * a.x + a.y * a.y);
    const float excess = std::abs(rise) - limits_.slope * std::abs(run);
    if (excess < doubt * (limits_.slope * range_b + std::abs(b.z - fan_.height_m))) continue;
    // Only a ray that is itself on the steep part is steep, and not the level ground before and behind it. It must
    // rise at this share of the whole comparison's rate.
    const int own_reach = std::max(1, reach / 4);
    const auto [below, above] = pair_at(own_reach);
    const float own_rise = has_echo(above) && has_echo(below) ? points_[above].z - points_[below].z : rise;
    constexpr float kOwnShare = 0.6F;
    if (own_rise * static_cast<float>(reach) / rise < kOwnShare * static_cast<float>(own_reach)) continue;
    shapes_[at] |= rise > 0 ? kSteep | kRising : kSteep;
    step_sizes_[at] = std::max(step_sizes_[at], std::abs(rise));
    if (std::abs(rise) > 4 * least_rise) return;
  }
}

/// A matcher smooths a pot or a bush into a mound that is nowhere steep. But it still stands above both of its sides.
void FanRelief::find_mound(int column, int row) {
  // From a flower pot to a shrub.
  constexpr std::array kHalfWidthsM = {0.15F, 0.3F, 0.6F};
  // Both sides must agree, so these shares of the least step and of the steepest slope are enough.
  constexpr float kStepShare = 0.5F;
  constexpr float kSlopeShare = 0.3F;
  const int at = fan_.index(column, row);
  if (points_[at].z > fan_.height_m) return;
  const float columns_per_m = fan_.inverse_depth[at] * columns_per_radian_;
  for (const float aside_m : kHalfWidthsM) {
    const int aside = static_cast<int>(aside_m * columns_per_m);
    if (column < aside || column + aside >= fan_.columns || !has_echo(at - aside) || !has_echo(at + aside)) continue;
    const float rise = points_[at].z - std::max(points_[at - aside].z, points_[at + aside].z);
    if (rise < kStepShare * least_steps_[at] + kSlopeShare * limits_.slope * aside_m) continue;
    shapes_[at] |= kStep | kSteep | kRising;
    step_sizes_[at] = std::max(step_sizes_[at], rise);
    edge_inverse_depths_[at] = fan_.inverse_depth[at];
  }
}

void FanRelief::find_step(int column, int row, bool in_column, int reach) {
  const int place = in_column ? row : column;
  const int count = in_column ? fan_.rows : fan_.columns;
  if (place < reach || place + reach >= count) return;
  const int at = fan_.index(column, row);
  const int stride = in_column ? fan_.columns : 1;
  const float* inverse = &fan_.inverse_depth[at];
  const float before = inverse[-reach * stride];
  const float after = inverse[reach * stride];
  if (before == 0 || after == 0) return;

  // Inverse depth changes evenly on a plane, and on two planes that meet it changes by something between their two
  // rates. So the allowance for slope comes from the ground on either side, and level ground gets none.
  const float change = after - before;
  const TerrainPoint& step = in_column ? fan_.per_row : fan_.per_column;
  const float descent = std::max(fan_.height_m - points_[at].z, kLeastDescentShare * fan_.height_m);
  const float on_level = -step.z * static_cast<float>(2 * reach) / descent;
  const float to_metres = descent / std::max(before, after);
  const float least = std::max(limits_.step_m, kFaintShare * least_step_m(at));
  if (std::abs(change - on_level) * to_metres < least) return;
  const auto rate_beyond = [&](int direction, float from) {
    const int further = place + 3 * reach * direction;
    const float other = further >= 0 && further < count ? inverse[3 * reach * direction * stride] : 0;
    return other > 0 ? static_cast<float>(direction) * (other - from) : on_level;
  };
  const auto [low, high] = std::minmax({rate_beyond(-1, before), rate_beyond(1, after)});
  const float excess = change - std::clamp(change, low, high);
  if (std::abs(excess) * to_metres < least) return;

  // Only the rays at which the change happens are part of the step. They must have this share of its mean rate.
  const auto surplus = [&](int offset) {
    const float from = inverse[(offset - 1) * stride];
    const float to = inverse[(offset + 1) * stride];
    return from > 0 && to > 0 ? (to - from - (change - excess) / static_cast<float>(reach)) / excess : 1;
  };
  constexpr float kStepShare = 0.7F;
  if (surplus(0) * static_cast<float>(reach) < kStepShare) return;
  const float usual_rate = (change - excess) / static_cast<float>(2 * reach);
  if (fan_.has_sharp_edges && is_on_ramp(column, row, in_column, reach, usual_rate, excess)) return;
  shapes_[at] |= kStep;
  // The lower surface's own inverse depth gives the step's height, but not where that surface is out of all proportion.
  const float lower =
      std::max({(before + after - std::abs(excess)) / 2, std::min(before, after), std::max(before, after) / 2});
  step_sizes_[at] = std::max(step_sizes_[at], std::abs(excess) * descent / lower);

  // A face is its own edge. Where the range jumps, the edge is the ray before the jump's middle. Its own range is
  // blurred, so it takes that of the nearer surface.
  if (in_column && excess < 0) {
    edge_inverse_depths_[at] = *inverse;
    return;
  }
  if (surplus(0) < surplus(-1) || surplus(0) < surplus(1)) return;
  const int nearer = excess > 0 ? 1 : -1;
  const int edge = at + nearer * stride;
  if (!has_echo(edge)) return;
  // Another step nearby can give any rate, so it is kept to what ground can have.
  const float level_rate = on_level / static_cast<float>(2 * reach);
  const float leeway = 1 / (rows_per_radian_ * descent);
  const float rate = std::clamp(usual_rate, level_rate - leeway, level_rate + leeway);
  edge_inverse_depths_[edge] = (nearer > 0 ? after : before) - static_cast<float>(nearer * (reach - 1)) * rate;
  shapes_[edge] |= kStep;
  step_sizes_[edge] = std::max(step_sizes_[edge], step_sizes_[at]);
}

/// A short ramp also parts two levels. But it does so gently, and evenly over more rays than a blurred jump takes.
bool FanRelief::is_on_ramp(int column, int row, bool in_column, int reach, float usual_rate, float excess) const {
  constexpr int kLeastRays = 2 * kBlurRays + 2;
  // A ray is on the ramp if it takes this share of the change that the steepest one does.
  constexpr float kEvenShare = 0.4F;
  const int place = in_column ? row : column;
  const int stride = in_column ? fan_.columns : 1;
  const int at = fan_.index(column, row);
  const int wide = std::max(reach, kLeastRays);
  const int first = at - std::min(wide, place) * stride;
  const int last = at + std::min(wide, (in_column ? fan_.rows : fan_.columns) - 1 - place) * stride;
  const auto part_after = [&](int ray) {
    if (!has_echo(ray) || !has_echo(ray + stride)) return 0.0F;
    return (fan_.inverse_depth[ray + stride] - fan_.inverse_depth[ray] - usual_rate) / excess;
  };
  float largest = 0;
  for (int ray = std::max(first, at - reach * stride); ray < std::min(last, at + reach * stride); ray += stride)
    largest = std::max(largest, part_after(ray));
  int rays = 0;
  float rise = 0;
  float run = 0;
  for (int ray = first; ray < last; ray += stride) {
    if (part_after(ray) < kEvenShare * largest) continue;
    const TerrainPoint& a = points_[ray];
    const TerrainPoint& b = points_[ray + stride];
    ++rays;
    rise += b.z - fan_.level.at(b) - (a.z - fan_.level.at(a));
    run += std::hypot(b.x - a.x, b.y - a.y);
  }
  // Noise lengthens the way from each point to the next.
  const float run_noise = static_cast<float>(rays) * noise_[at] / (fan_.inverse_depth[at] * fan_.inverse_depth[at]);
  return rays >= kLeastRays && std::abs(rise) < limits_.slope * (run - run_noise / 2);
}

bool FanRelief::looks_level(int at) const {
  constexpr int kRows = 8;
  const int near = at + kRows * fan_.columns;
  const int far = at - kRows * fan_.columns;
  if (far < 0 || near >= std::ssize(points_) || !has_echo(near) || !has_echo(far)) return false;
  const TerrainPoint& a = points_[near];
  const TerrainPoint& b = points_[far];
  return std::abs(b.z - a.z) < limits_.slope * (std::hypot(b.x, b.y) - std::hypot(a.x, a.y));
}

}  // namespace terracut
