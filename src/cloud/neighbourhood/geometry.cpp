#include "neighbourhood/geometry.hpp"

#include <Eigen/Eigenvalues>

namespace terracut {

Shape Shape::of(const Moments& moments) {
  const Eigen::Matrix<double, 10, 1> means = moments.sums / moments.sums[0];
  const Vector mean = means.segment<3>(1);
  Eigen::Matrix3d covariance;
  covariance << means[4], means[5], means[6], means[5], means[7], means[8], means[6], means[8], means[9];
  covariance -= mean * mean.transpose();
  // One or two points leave axes open, and rounding error would choose them. This makes such a set level instead.
  covariance.diagonal() += Vector(6e-4, 4e-4, 2e-4);

  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  solver.computeDirect(covariance);
  const Eigen::Vector3f normal = solver.eigenvectors().col(0).cast<float>();
  return {mean,
          solver.eigenvalues().cast<float>().cwiseMax(1e-4F).cwiseSqrt(),
          normal.z() < 0 ? -normal : normal,
          static_cast<float>(std::abs(solver.eigenvectors()(2, 2))),
          std::sqrt(std::max(0.0F, static_cast<float>(covariance(2, 2)))),
          static_cast<float>(moments.sums[0])};
}

}  // namespace terracut
