#pragma once

#include <Eigen/Core>
#include <vector>

#include "terracut/cloud/cloud.hpp"

namespace terracut {

using Vector = Eigen::Vector3d;
using Points = std::vector<Vector>;

inline Vector vector_of(const Position& position) { return {position[0], position[1], position[2]}; }

/// Sums over points. Those of two sets add up to those of their union.
struct Moments {
  /// Of 1, x, y, z, xx, xy, xz, yy, yz and zz.
  Eigen::Matrix<double, 10, 1> sums = Eigen::Matrix<double, 10, 1>::Zero();

  static Moments of(const Vector& point) {
    const double x = point.x();
    const double y = point.y();
    const double z = point.z();
    return {{1, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z}};
  }
  Moments& operator+=(const Moments& other) {
    sums += other.sums;
    return *this;
  }
};

/// The ellipsoid that fits a set of points.
struct Shape {
  Vector mean;
  Eigen::Vector3f spread;  ///< Standard deviations along its axes, smallest first.
  Eigen::Vector3f normal;  ///< The first axis, pointing up.
  float steepness;         ///< Of the last axis: 0 if it is level, and 1 if upright.
  float vertical_spread;
  float count;

  static Shape of(const Moments& moments);
  /// 0 for a plane, and 1 for a ball or a line.
  float roughness() const { return spread[0] / spread[1]; }
};

}  // namespace terracut
