#pragma once

#include <algorithm>
#include <cmath>

#include "terracut/base/fast_math.hpp"
#include "terracut/terrain/point.hpp"

namespace terracut {

/// A length or a slope as a feature: even up to about 0.1, and logarithmic beyond.
inline float squash(float value) { return std::copysign(rough_log2(1 + 10 * std::abs(value)), value); }

inline TerrainPoint operator-(const TerrainPoint& a, const TerrainPoint& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

struct FittedPlane {
  float height = 0;  ///< At the origin.
  float per_x = 0;
  float per_y = 0;
  float roughness = 0;  ///< The root mean square of the points' heights above it.

  float slope() const { return std::sqrt(per_x * per_x + per_y * per_y); }
  float height_of(const TerrainPoint& point) const { return point.z - height - per_x * point.x - per_y * point.y; }
};

/// Weighted sums over points, for a least-squares plane.
struct PlaneSums {
  double weight = 0, x = 0, y = 0, z = 0, xx = 0, xy = 0, yy = 0, xz = 0, yz = 0, zz = 0;

  void add(const TerrainPoint& point, double by = 1) {
    const double weighted_x = by * point.x;
    const double weighted_y = by * point.y;
    const double weighted_z = by * point.z;
    *this += {by,
              weighted_x,
              weighted_y,
              weighted_z,
              weighted_x * point.x,
              weighted_x * point.y,
              weighted_y * point.y,
              weighted_x * point.z,
              weighted_y * point.z,
              weighted_z * point.z};
  }

  void operator+=(const PlaneSums& other) {
    *this = {weight + other.weight, x + other.x,   y + other.y,   z + other.z,   xx + other.xx,
             xy + other.xy,         yy + other.yy, xz + other.xz, yz + other.yz, zz + other.zz};
  }

  /// Level in any direction in which the points do not spread. All 0 if there are none.
  FittedPlane fit() const {
    constexpr double kLeastSpreadM2 = 0.01;
    if (weight < 1e-6) return {};
    const double share = 1 / weight;
    const double across_x = (xx - x * x * share) * share + kLeastSpreadM2;
    const double across_y = (yy - y * y * share) * share + kLeastSpreadM2;
    const double skew = (xy - x * y * share) * share;
    const double rise_x = (xz - x * z * share) * share;
    const double rise_y = (yz - y * z * share) * share;
    const double inverse = 1 / (across_x * across_y - skew * skew);
    const double per_x = (rise_x * across_y - rise_y * skew) * inverse;
    const double per_y = (rise_y * across_x - rise_x * skew) * inverse;
    const double left = (zz - z * z * share) * share - per_x * rise_x - per_y * rise_y;
    return {static_cast<float>((z - per_x * x - per_y * y) * share), static_cast<float>(per_x),
            static_cast<float>(per_y), std::sqrt(std::max(0.0F, static_cast<float>(left)))};
  }
};

}  // namespace terracut
