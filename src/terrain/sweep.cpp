#include "terracut/terrain/sweep.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "terracut/base/fast_math.hpp"
#include "terracut/base/random.hpp"

namespace terracut {
namespace {

/// Cells are about 2 degrees wide. They are 0.3 m deep at the sensor and 1 m deep at 25 m, as beams spread with range.
constexpr int kSectors = 180;
constexpr int kRings = 112;
constexpr float kRingScaleM = 8;
constexpr float kRingsPerDoubling = 24;
/// Each cell is split this many times each way into columns, which are narrow enough to tell a wall from the pavement.
constexpr int kSplit = 2;

/// A column is upright if it has a point this far above its lowest. The upper limit passes over branches and bridges.
constexpr float kLeastUprightM = 0.2F;
constexpr float kMostUprightM = 1.5F;
/// From one cell to the next, the ground may rise by a kerb plus a steep street's grade.
constexpr float kStepM = 0.08F;
constexpr float kGrade = 0.1F;
/// It may fall further, but what lies far below is a reflection in a wet road or a car's side.
constexpr float kDropM = 0.4F;
constexpr float kDropGrade = 0.3F;
/// Points this near the surface are ground. At the foot of an obstacle, only those within the sensor's noise are.
constexpr float kGroundBandM = 0.2F;
constexpr float kFootBandM = 0.04F;
constexpr float kBelowBandM = 0.5F;
/// A column that is thicker than the sensor's noise is rough. Where most are, it is a shrub or long grass.
constexpr float kRoughM = 0.06F;
constexpr float kMostRoughShare = 0.58F;

/// Points on the vehicle itself, and the zeros that drivers write for a missing return, are nearer than this.
constexpr float kLeastRangeM = 0.2F;
constexpr float kMostRangeM = 1000;

float distance_across(const TerrainPoint& a, const TerrainPoint& b) {
  return std::sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

bool is_usable(const TerrainPoint& point) {
  const float squared = point.x * point.x + point.y * point.y + point.z * point.z;
  return squared > kLeastRangeM * kLeastRangeM && squared < kMostRangeM * kMostRangeM;
}

/// Columns are numbered cell by cell, and cells ring by ring. The bearing is measured along a diamond, which needs no
/// arc tangent.
int column_of(const TerrainPoint& point) {
  const float along = point.y / (std::abs(point.x) + std::abs(point.y) + 1e-9F);
  const float quarters = point.x < 0 ? 3 - along : 1 + along;
  const float rings = kRingsPerDoubling * rough_log2(1 + distance_across(point, {}) / kRingScaleM);
  const int sector = std::min(static_cast<int>(quarters * (kSectors * kSplit / 4.0F)), kSectors * kSplit - 1);
  const int ring = std::min(static_cast<int>(rings * kSplit), kRings * kSplit - 1);
  return ((ring / kSplit * kSectors + sector / kSplit) * kSplit + ring % kSplit) * kSplit + sector % kSplit;
}

int cell_of(int column) { return column / (kSplit * kSplit); }

int beside(int cell, int sectors) { return cell - cell % kSectors + (cell + sectors + kSectors) % kSectors; }

/// A point for each cell, or z = infinity.
using Cells = std::vector<TerrainPoint>;
constexpr TerrainPoint kNone{0, 0, HUGE_VALF};
bool exists(const TerrainPoint& point) { return point.z < HUGE_VALF; }

struct Plane {
  float per_x, per_y, offset;

  float height_of(const TerrainPoint& point) const { return point.z - per_x * point.x - per_y * point.y - offset; }

  static Plane through(const TerrainPoint& a, const TerrainPoint& b, const TerrainPoint& c) {
    const float area = (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y);
    const float per_x = ((b.z - a.z) * (c.y - a.y) - (c.z - a.z) * (b.y - a.y)) / area;
    const float per_y = ((b.x - a.x) * (c.z - a.z) - (c.x - a.x) * (b.z - a.z)) / area;
    return {per_x, per_y, a.z - per_x * a.x - per_y * a.y};
  }
};

/// The best of many random planes below the sensor, through the nearer half of the cells. Cells beneath count against.
std::optional<Plane> fit_near_plane(const Cells& lows) {
  constexpr int kTries = 100;
  constexpr std::size_t kJudges = 300;
  constexpr float kMostTilt = 0.5F;
  constexpr float kOnPlaneM = 0.1F;
  Cells near;
  std::ranges::copy_if(lows, std::back_inserter(near), exists);
  near.resize((near.size() + 1) / 2);
  if (near.size() < 3) return std::nullopt;
  Random random(0);
  const auto any = [&] { return near[random.below(near.size())]; };
  Cells judges(kJudges);
  std::ranges::generate(judges, any);

  std::optional<Plane> best;
  float best_score = 0;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const std::array corners{any(), any(), any()};
    const Plane plane = Plane::through(corners[0], corners[1], corners[2]);
    if (!(std::hypot(plane.per_x, plane.per_y) < kMostTilt && plane.offset < 0)) continue;
    float score = 0;
    for (const TerrainPoint& judge : judges) {
      const float height = plane.height_of(judge);
      score += height < -kDropM ? -0.5F : std::max(0.0F, 1 - std::abs(height) / kOnPlaneM);
    }
    if (score <= best_score) continue;
    best_score = score;
    best = plane;
  }
  return best;
}

/// Gives a cell the anchor of another, if that lies nearer to `place` than its own.
void take_nearer(const TerrainPoint& place, const TerrainPoint& offered, TerrainPoint& anchor) {
  if (exists(offered) && (!exists(anchor) || distance_across(place, offered) < distance_across(place, anchor)))
    anchor = offered;
}

/// The inverse of column_of, for each cell's middle.
Cells cell_middles() {
  Cells middles;
  for (int ring = 0; ring < kRings; ++ring) {
    const float doublings = (static_cast<float>(ring) + 0.5F) / kRingsPerDoubling;
    const float whole = std::floor(doublings);
    const float range = kRingScaleM * (std::exp2(whole) * (1 + doublings - whole) - 1);
    for (int sector = 0; sector < kSectors; ++sector) {
      const float quarters = (static_cast<float>(sector) + 0.5F) * 4 / kSectors;
      const float y = quarters < 2 ? quarters - 1 : 3 - quarters;
      const float x = std::copysign(1 - std::abs(y), 2 - quarters);
      middles.push_back({x * range / std::hypot(x, y), y * range / std::hypot(x, y), 0});
    }
  }
  return middles;
}

/// Follows the ground outwards from the plane, whose height is 0. Returns each cell's anchor: its own lowest point if
/// that is ground, and otherwise the nearest ground that lies no further out.
Cells follow_ground(const Cells& lows) {
  static const Cells middles = cell_middles();
  Cells anchors(lows.size(), TerrainPoint{});
  for (int first = 0; first < std::ssize(lows); first += kSectors) {
    for (int cell = first; cell < first + kSectors; ++cell) {
      if (first > 0) anchors[cell] = anchors[cell - kSectors];
      const TerrainPoint& low = lows[cell];
      if (!exists(low)) continue;
      // The blind spot around the sensor is no gap, since the plane says how high it is.
      const bool on_plane = anchors[cell].x == 0 && anchors[cell].y == 0;
      const float gap = std::min(distance_across(low, anchors[cell]), on_plane ? 1.0F : HUGE_VALF);
      const float rise = low.z - anchors[cell].z;
      if (rise < kStepM + kGrade * gap && -rise < kDropM + kDropGrade * gap) anchors[cell] = low;
    }
    for (const int turn : {1, -1}) {
      for (int step = 0, cell = first; step < kSectors + kSectors / 4; ++step, cell = beside(cell, turn))
        take_nearer(middles[cell], anchors[beside(cell, -turn)], anchors[cell]);
    }
  }
  return anchors;
}

/// The median height of the anchors around each cell, which one bush or one reflection does not move.
std::vector<float> smooth_heights(const Cells& anchors) {
  std::vector<float> heights(anchors.size());
  const auto median = [](float a, float b, float c) { return std::clamp(a, std::min(b, c), std::max(b, c)); };
  for (int cell = 0; cell < std::ssize(anchors); ++cell) {
    const auto across = [&](int at) {
      return median(anchors[at].z, anchors[beside(at, 1)].z, anchors[beside(at, -1)].z);
    };
    const int inner = cell < kSectors ? cell : cell - kSectors;
    const int outer = cell + kSectors < std::ssize(anchors) ? cell + kSectors : cell;
    heights[cell] = median(across(inner), across(cell), across(outer));
  }
  return heights;
}

/// 1 for each cell around which most columns are rough. An empty column has a negative depth.
std::vector<std::uint8_t> find_overgrown(std::span<const float> depths) {
  std::vector<float> excess(std::size_t{kRings} * kSectors);
  for (int column = 0; column < std::ssize(depths); ++column) {
    if (depths[column] >= 0) excess[cell_of(column)] += (depths[column] > kRoughM ? 1.0F : 0.0F) - kMostRoughShare;
  }
  std::vector<std::uint8_t> overgrown(excess.size());
  const auto across = [&](int cell) { return excess[cell] + excess[beside(cell, 1)] + excess[beside(cell, -1)]; };
  for (int cell = kSectors; cell + kSectors < std::ssize(excess); ++cell)
    overgrown[cell] = excess[cell] + across(cell - kSectors) + across(cell) + across(cell + kSectors) > kMostRoughShare;
  return overgrown;
}

}  // namespace

SweepGround find_sweep_ground(std::span<const TerrainPoint> points) {
  constexpr int kColumns = kRings * kSectors * kSplit * kSplit;
  std::vector<int> columns(points.size());
  std::ranges::transform(points, columns.begin(),
                         [](const TerrainPoint& point) { return is_usable(point) ? column_of(point) : -1; });
  const auto for_each_point = [&](auto visit) {
    for (std::size_t at = 0; at < points.size(); ++at) {
      if (columns[at] >= 0) visit(at, columns[at]);
    }
  };

  std::vector<float> floors(kColumns, HUGE_VALF);
  for_each_point([&](std::size_t at, int column) { floors[column] = std::min(floors[column], points[at].z); });
  std::vector<float> depths(kColumns, -1);
  for_each_point([&](std::size_t at, int column) {
    const float rise = points[at].z - floors[column];
    if (rise < kMostUprightM) depths[column] = std::max(depths[column], rise);
  });
  const auto upright = [&](int column) { return depths[column] > kLeastUprightM; };
  Cells lows(std::size_t{kRings} * kSectors, kNone);
  for_each_point([&](std::size_t at, int column) {
    if (!upright(column) && points[at].z < lows[cell_of(column)].z) lows[cell_of(column)] = points[at];
  });

  SweepGround result{std::vector<std::uint8_t>(points.size()), std::vector<float>(points.size(), NAN)};
  const std::optional<Plane> plane = fit_near_plane(lows);
  if (!plane) return result;
  for (TerrainPoint& low : lows) low.z = plane->height_of(low);
  const std::vector<std::uint8_t> overgrown = find_overgrown(depths);
  const std::vector<float> heights = smooth_heights(follow_ground(lows));
  for_each_point([&](std::size_t at, int column) {
    const float height = plane->height_of(points[at]) - heights[cell_of(column)];
    result.height_m[at] = height;
    result.ground[at] = overgrown[cell_of(column)] == 0 && height > -kBelowBandM &&
                        height < (upright(column) ? kFootBandM : kGroundBandM);
  });
  return result;
}

bool looks_like_sweep(std::span<const TerrainPoint> points) {
  constexpr std::size_t kProbes = 2000;
  /// A disc that is covered evenly gives 0.73, and a strip 0.53.
  constexpr float kMostMedianShare = 0.5F;
  constexpr float kMostMedianRangeM = 30;
  if (points.size() > kMostSweepPoints) return false;
  std::vector<float> ranges;
  std::size_t lower = 0;
  for (std::size_t at = 0; at < points.size(); at += 1 + points.size() / kProbes) {
    if (!is_usable(points[at])) continue;
    ranges.push_back(distance_across(points[at], {}));
    lower += points[at].z < 0;
  }
  if (ranges.size() < kProbes / 10 || 3 * lower < ranges.size()) return false;
  std::ranges::sort(ranges);
  const float median = ranges[ranges.size() / 2];
  return median < kMostMedianRangeM && median < kMostMedianShare * ranges[ranges.size() * 95 / 100];
}

}  // namespace terracut
