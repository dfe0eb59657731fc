#include "terracut/network/kernel.hpp"

#include <tbb/parallel_for.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "terracut/base/error.hpp"
#include "terracut/base/random.hpp"
#include "terracut/network/multiply.hpp"

namespace terracut {
namespace {

float kernel_value(Kernel kernel, const float* a, const float* b, int dimension) {
  const auto size = static_cast<float>(dimension);
  if (kernel == Kernel::kRbf) {
    const auto squared_gap = [](float x, float y) { return (x - y) * (x - y); };
    return std::exp(-std::inner_product(a, a + dimension, b, 0.0F, std::plus<>(), squared_gap) / size);
  }
  const float product = std::inner_product(a, a + dimension, b, 0.0F) / size;
  return kernel == Kernel::kLinear ? product : (1 + product) * (1 + product);
}

}  // namespace

KernelMap KernelMap::fit(Kernel kernel, const Features& samples, std::size_t max_landmarks, std::uint64_t seed) {
  require(samples.slots == 0 && samples.rows() > 0 && max_landmarks > 0, "a kernel needs dense samples");
  const std::vector<std::size_t> order = Random(seed).permutation(samples.rows());
  const std::vector<int> chosen(order.begin(), order.begin() + std::min(max_landmarks, order.size()));
  KernelMap map{.kernel = kernel, .landmarks = samples.select(chosen)};

  const auto count = static_cast<Eigen::Index>(chosen.size());
  const Eigen::MatrixXd gram = Eigen::MatrixXd::NullaryExpr(count, count, [&](Eigen::Index a, Eigen::Index b) {
    return static_cast<double>(kernel_value(kernel, map.landmarks.row(a), map.landmarks.row(b), samples.dimension));
  });
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(gram);
  const Eigen::VectorXd& values = solver.eigenvalues();
  // Smaller directions hold only rounding error, which dividing by their root would blow up.
  const auto rank = static_cast<int>((values.array() > 1e-5 * values(count - 1)).count());
  map.basis = Features::dense(count, rank);
  for (Eigen::Index landmark = 0; landmark < count; ++landmark) {
    for (int k = 0; k < rank; ++k) {
      const Eigen::Index column = count - 1 - k;
      map.basis.row(landmark)[k] =
          static_cast<float>(solver.eigenvectors()(landmark, column) / std::sqrt(values(column)));
    }
  }
  return map;
}

Features KernelMap::apply(const Features& features) const {
  constexpr std::size_t kBlockRows = 64;
  const std::size_t count = landmarks.rows();
  require(features.slots == 0 && features.dimension == landmarks.dimension && basis.rows() == count,
          "{} features where the kernel takes {}", features.dimension, landmarks.dimension);
  Features mapped = Features::dense(features.rows(), basis.dimension);
  tbb::parallel_for(std::size_t{0}, features.rows(), kBlockRows, [&](std::size_t first) {
    const std::size_t rows = std::min(kBlockRows, features.rows() - first);
    std::vector<float> similarity(rows * count);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t landmark = 0; landmark < count; ++landmark) {
        similarity[row * count + landmark] =
            kernel_value(kernel, features.row(first + row), landmarks.row(landmark), features.dimension);
      }
    }
    multiply({similarity.data(), count, 1, basis.values.data(), mapped.row(first), rows, count,
              static_cast<std::size_t>(basis.dimension)});
  });
  return mapped;
}

}  // namespace terracut
