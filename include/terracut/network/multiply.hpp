#pragma once

#include <cstddef>

namespace terracut {

/// out[rows x columns] = start + left[rows x depth] * right[depth x columns], where `right` and `out` are row-major.
/// Each value is summed in one fixed order, so splitting the rows between threads changes nothing.
struct Product {
  const float* left;
  std::size_t left_row_step;
  std::size_t left_column_step;
  const float* right;
  float* out;
  std::size_t rows;
  std::size_t depth;
  std::size_t columns;
  const float* bias = nullptr;  ///< One row, added to every row.
  bool accumulate = false;      ///< Adds to what `out` holds.
  bool rectify = false;         ///< Sets negative results to 0.
};

/// Eigen picks its instructions when it is compiled, and one binary must be fast on every robot.
void multiply(const Product& product);

}  // namespace terracut
