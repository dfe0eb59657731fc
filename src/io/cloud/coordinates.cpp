#include "cloud/coordinates.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>

namespace terracut {
namespace {

/// The earth's radius at the poles and at the equator, with room for the deepest sea and for aircraft.
constexpr double kLeastRadiusM = 6.34e6;
constexpr double kMostRadiusM = 6.40e6;
/// Higher than any mountain, even in feet.
constexpr double kHighestHeight = 50'000;

/// Fewer points say little of a shape.
constexpr std::size_t kFewestPoints = 500;
/// The share of points at each end of an axis that may be strays.
constexpr double kStrayShare = 0.01;
/// A smaller cloud is an object, which may stand any way up.
constexpr double kSmallestScene = 3;
/// Ground is at least this many times wider than high, and covers that many times more seen from above than sideways.
constexpr double kFlatness = 2;
constexpr std::size_t kOutlineCells = 32;

Position centre_of(const Bounds& bounds) {
  Position centre{};
  for (int axis = 0; axis < 3; ++axis) centre[axis] = (bounds.low[axis] + bounds.high[axis]) / 2;
  return centre;
}

Bounds bounds_without_strays(std::span<const Position> points) {
  Bounds bounds{};
  std::vector<double> values(points.size());
  const auto strays = static_cast<std::ptrdiff_t>(kStrayShare * static_cast<double>(points.size()));
  const auto ranked = [&](std::ptrdiff_t rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values[rank];
  };
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::transform(points, values.begin(), [&](const Position& point) { return point[axis]; });
    bounds.low[axis] = ranked(strays);
    bounds.high[axis] = ranked(std::ssize(values) - 1 - strays);
  }
  return bounds;
}

/// How many cells the points cover, seen along an axis.
double outline_along(int axis, std::span<const Position> points, const Position& corner, double width) {
  std::bitset<kOutlineCells * kOutlineCells> covered;
  for (const Position& point : points) {
    const double u = (point[(axis + 1) % 3] - corner[(axis + 1) % 3]) / width * kOutlineCells;
    const double v = (point[(axis + 2) % 3] - corner[(axis + 2) % 3]) / width * kOutlineCells;
    if (u >= 0 && v >= 0 && u < kOutlineCells && v < kOutlineCells)
      covered.set(static_cast<std::size_t>(u) * kOutlineCells + static_cast<std::size_t>(v));
  }
  return static_cast<double>(covered.count());
}

}  // namespace

bool looks_like_degrees(const Bounds& bounds) {
  // Either heights vary this many times more than places do, or the places are a speck far from the origin.
  constexpr double kSteepness = 100;
  const auto [low, high] = bounds;
  const double across = std::max(high[0] - low[0], high[1] - low[1]);
  const double farthest = std::max({-low[0], -low[1], high[0], high[1]});
  return across > 0 && across < 1 && farthest > 1 && farthest <= 360 &&
         (high[2] - low[2] > kSteepness * across || (across < 0.01 && farthest > 1000 * across));
}

bool lies_on_the_globe(const Bounds& bounds) {
  const auto [x, y, z] = centre_of(bounds);
  const double radius = std::hypot(x, y, z);
  return radius > kLeastRadiusM && radius < kMostRadiusM;
}

bool looks_earth_centred(const Bounds& bounds) {
  return lies_on_the_globe(bounds) && std::abs(centre_of(bounds)[2]) > kHighestHeight;
}

std::optional<char> other_up_axis(std::span<const Position> points) {
  if (points.size() < kFewestPoints) return std::nullopt;
  const Bounds bounds = bounds_without_strays(points);
  Position size{};
  for (int axis = 0; axis < 3; ++axis) size[axis] = bounds.high[axis] - bounds.low[axis];
  const double width = std::ranges::max(size);
  const int thinner = size[0] < size[1] ? 0 : 1;
  const bool flat = width > kSmallestScene && std::min(size[1 - thinner], size[2]) > kFlatness * size[thinner];
  if (!flat ||
      outline_along(thinner, points, bounds.low, width) < kFlatness * outline_along(2, points, bounds.low, width))
    return std::nullopt;
  return "xy"[thinner];
}

}  // namespace terracut
