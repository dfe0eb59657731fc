#pragma once

/// The start of each benchmark program. They print rows with tabs between their values, which the scripts make tables
/// of.

#include <algorithm>
#include <span>

#include "terracut/base/stopwatch.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

/// There is at least one argument.
void bench(std::span<const Path> arguments);

inline double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(share * static_cast<double>(values.size() - 1))];
}

}  // namespace terracut
