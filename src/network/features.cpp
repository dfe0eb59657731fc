#include "terracut/network/features.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cmath>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

template <class Value>
std::vector<Value> select_rows(const std::vector<Value>& table, std::size_t width, std::span<const int> indices) {
  std::vector<Value> chosen;
  if (table.empty()) return chosen;
  chosen.reserve(indices.size() * width);
  // Rows are drawn at random from a table far larger than the cache.
  constexpr std::size_t kAhead = 4;
  for (std::size_t at = 0; at < indices.size(); ++at) {
    const Value* later = &table[indices[std::min(at + kAhead, indices.size() - 1)] * width];
    for (std::size_t column = 0; column < width; column += 64 / sizeof(Value)) hwy::Prefetch(later + column);
    chosen.insert(chosen.end(), table.begin() + indices[at] * width, table.begin() + (indices[at] + 1) * width);
  }
  return chosen;
}

}  // namespace

Features Features::dense(std::size_t rows, int dimension) {
  return {.dimension = dimension, .values = std::vector<float>(rows * dimension)};
}

Features Features::indicators(std::size_t rows, int dimension, int slots) {
  return {.dimension = dimension, .slots = slots, .positions = std::vector<std::uint16_t>(rows * slots)};
}

Features Features::side_by_side(const Features& left, const Features& right) {
  require(left.slots + right.slots == 0 && (left.dimension == 0 || left.rows() == right.rows()),
          "only dense features with the same rows go side by side");
  Features both = dense(right.rows(), left.dimension + right.dimension);
  for (std::size_t row = 0; row < right.rows(); ++row) {
    std::copy_n(right.row(row), right.dimension, std::copy_n(left.row(row), left.dimension, both.row(row)));
  }
  return both;
}

std::size_t Features::rows() const {
  if (slots > 0) return positions.size() / slots;
  return dimension > 0 ? values.size() / dimension : 0;
}

Features Features::select(std::span<const int> indices) const {
  const std::size_t count = rows();
  require(std::ranges::all_of(indices, [&](std::size_t index) { return index < count; }), "no such row of features");
  return {dimension, slots, select_rows(values, dimension, indices), select_rows(positions, slots, indices)};
}

void Features::append(const Features& other) {
  if (dimension == 0) {
    dimension = other.dimension;
    slots = other.slots;
  }
  require(dimension == other.dimension && slots == other.slots, "cannot join {} features to {}", other.dimension,
          dimension);
  values.insert(values.end(), other.values.begin(), other.values.end());
  positions.insert(positions.end(), other.positions.begin(), other.positions.end());
}

Features Features::to_dense() const {
  if (slots == 0) return *this;
  Features result = dense(rows(), dimension);
  for (std::size_t at = 0; at < positions.size(); ++at) result.values.at(at / slots * dimension + positions[at]) += 1;
  return result;
}

Standardiser Standardiser::fit(const Features& features) {
  require(features.slots == 0 && features.rows() > 0, "standardising needs dense features");
  std::vector<double> sum(features.dimension);
  std::vector<double> squares(features.dimension);
  const std::size_t rows = features.rows();
  for (std::size_t row = 0; row < rows; ++row) {
    for (int column = 0; column < features.dimension; ++column) {
      const double value = features.row(row)[column];
      sum[column] += value;
      squares[column] += value * value;
    }
  }
  Standardiser result;
  for (int column = 0; column < features.dimension; ++column) {
    const double mean = sum[column] / rows;
    const double variance = squares[column] / rows - mean * mean;
    result.mean.push_back(static_cast<float>(mean));
    result.gain.push_back(variance > 1e-10 * (1 + mean * mean) ? static_cast<float>(1 / std::sqrt(variance)) : 0);
  }
  return result;
}

void Standardiser::apply(Features& features) const {
  constexpr float kFarthest = 6;
  const std::size_t width = features.dimension;
  require(mean.size() == width && gain.size() == width, "{} features where {} were fitted", width, mean.size());
  for (std::size_t start = 0; start < features.values.size(); start += width) {
    float* row = features.values.data() + start;
    for (std::size_t column = 0; column < width; ++column) {
      row[column] = std::min(kFarthest, std::max(-kFarthest, (row[column] - mean[column]) * gain[column]));
    }
  }
}

}  // namespace terracut
