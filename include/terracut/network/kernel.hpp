#pragma once

#include <cstdint>

#include "terracut/network/features.hpp"

namespace terracut {

/// With s = a.b / dimension: s; (1 + s)^2; exp(-|a - b|^2 / dimension).
enum class Kernel { kLinear, kQuadratic, kRbf };

/// Kernel node scores, as a change of features.
///
/// In the dual of max-margin training, a class's node weights are a sum over training nodes, so its score is
/// sum_i alpha_i k(x_i, x) and its norm is alpha' G alpha, for the Gram matrix G. With G = U L U', the features
/// L^(-1/2) U' k(., x) give that same score and norm to a linear scorer. So the learners need no dual of their own.
/// This is exact when every training node is a landmark, and is the Nystrom approximation otherwise.
struct KernelMap {
  Kernel kernel = Kernel::kLinear;
  Features landmarks;
  Features basis;  ///< One row for each landmark, one column for each new feature.

  static KernelMap fit(Kernel kernel, const Features& samples, std::size_t max_landmarks, std::uint64_t seed);
  Features apply(const Features& features) const;
};

}  // namespace terracut
