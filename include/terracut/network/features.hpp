#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace terracut {

/// One feature vector for each node or edge, row by row.
///
/// Rows are dense, or else indicators: all 0 but for `slots` ones, of which only the positions are stored.
struct Features {
  int dimension = 0;
  int slots = 0;  ///< 0 for dense rows.
  std::vector<float> values;
  std::vector<std::uint16_t> positions;

  static Features dense(std::size_t rows, int dimension);
  static Features indicators(std::size_t rows, int dimension, int slots);
  static Features side_by_side(const Features& left, const Features& right);

  std::size_t rows() const;
  float* row(std::size_t index) { return values.data() + index * dimension; }
  const float* row(std::size_t index) const { return values.data() + index * dimension; }

  /// The given rows, in the given order.
  Features select(std::span<const int> indices) const;
  /// Adds another's rows at the end. One with no dimension yet takes on the other's.
  void append(const Features& other);
  Features to_dense() const;
};

/// Shifts and scales each dense feature to mean 0 and variance 1.
struct Standardiser {
  std::vector<float> mean;
  std::vector<float> gain;  ///< 0 for a feature that never varied.

  static Standardiser fit(const Features& features);
  /// Values far outside the fitted range are clipped, since a scorer knows nothing about them.
  void apply(Features& features) const;
};

}  // namespace terracut
