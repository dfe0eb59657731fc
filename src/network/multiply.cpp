#include "multiply.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "multiply.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace terracut::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kMaxLanes = 16;
constexpr std::size_t kTileRows = 6;
using Tag = hn::CappedTag<float, kMaxLanes>;
using Vector = hn::Vec<Tag>;

/// A band of `right` and of the bias, two vectors wide. Only `width` of its columns are real.
struct Band {
  const float* right;
  std::size_t right_row_step;
  const float* bias;
  std::size_t first_column;
  std::size_t width;
};

HWY_INLINE void finish_row(const Product& product, const Band& band, std::size_t row, Vector low, Vector high) {
  if (row >= product.rows) return;
  const Tag tag;
  const std::size_t lanes = hn::Lanes(tag);
  float* out = product.out + row * product.columns + band.first_column;
  const float floor = product.rectify ? 0 : -std::numeric_limits<float>::infinity();
  if (band.width == 2 * lanes) {
    if (product.accumulate) {
      low = hn::Add(low, hn::LoadU(tag, out));
      high = hn::Add(high, hn::LoadU(tag, out + lanes));
    }
    hn::StoreU(hn::Max(hn::Set(tag, floor), low), tag, out);
    hn::StoreU(hn::Max(hn::Set(tag, floor), high), tag, out + lanes);
    return;
  }
  float spill[2 * kMaxLanes] = {};
  hn::StoreU(low, tag, spill);
  hn::StoreU(high, tag, spill + lanes);
  for (std::size_t column = 0; column < band.width; ++column) {
    out[column] = std::max(spill[column] + (product.accumulate ? out[column] : 0), floor);
  }
}

HWY_INLINE void add_multiple(float factor, Vector right_low, Vector right_high, Vector& low, Vector& high) {
  const Vector spread = hn::Set(Tag(), factor);
  low = hn::MulAdd(spread, right_low, low);
  high = hn::MulAdd(spread, right_high, high);
}

/// Keeps a tile of six rows by two vectors in registers for the whole depth.
void multiply_band(const Product product, const Band band) {
  const Tag tag;
  const std::size_t lanes = hn::Lanes(tag);
  for (std::size_t row = 0; row < product.rows; row += kTileRows) {
    const float* left[kTileRows];
    for (std::size_t i = 0; i < kTileRows; ++i) {
      left[i] = product.left + std::min(row + i, product.rows - 1) * product.left_row_step;
    }
    Vector low0 = hn::LoadU(tag, band.bias), low1 = low0, low2 = low0, low3 = low0, low4 = low0, low5 = low0;
    Vector high0 = hn::LoadU(tag, band.bias + lanes), high1 = high0, high2 = high0, high3 = high0, high4 = high0,
           high5 = high0;
    const float* right = band.right;
    for (std::size_t k = 0, at = 0; k < product.depth; ++k, at += product.left_column_step) {
      const Vector right_low = hn::LoadU(tag, right);
      const Vector right_high = hn::LoadU(tag, right + lanes);
      add_multiple(left[0][at], right_low, right_high, low0, high0);
      add_multiple(left[1][at], right_low, right_high, low1, high1);
      add_multiple(left[2][at], right_low, right_high, low2, high2);
      add_multiple(left[3][at], right_low, right_high, low3, high3);
      add_multiple(left[4][at], right_low, right_high, low4, high4);
      add_multiple(left[5][at], right_low, right_high, low5, high5);
      right += band.right_row_step;
    }
    finish_row(product, band, row, low0, high0);
    finish_row(product, band, row + 1, low1, high1);
    finish_row(product, band, row + 2, low2, high2);
    finish_row(product, band, row + 3, low3, high3);
    finish_row(product, band, row + 4, low4, high4);
    finish_row(product, band, row + 5, low5, high5);
  }
}

void multiply(const Product& product) {
  const std::size_t full = 2 * hn::Lanes(Tag());
  std::vector<float> padded;
  for (std::size_t first = 0; first < product.columns; first += full) {
    const std::size_t width = std::min(full, product.columns - first);
    float bias[2 * kMaxLanes] = {};
    if (product.bias != nullptr) std::copy_n(product.bias + first, width, bias);
    if (width == full) {
      multiply_band(product, {product.right + first, product.columns, bias, first, width});
      continue;
    }
    padded.resize(product.depth * full);
    for (std::size_t k = 0; k < product.depth; ++k) {
      std::copy_n(product.right + k * product.columns + first, width, padded.data() + k * full);
    }
    multiply_band(product, {padded.data(), full, bias, first, width});
  }
}

}  // namespace terracut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace terracut {

HWY_EXPORT(multiply);

void multiply(const Product& product) { HWY_DYNAMIC_DISPATCH(multiply)(product); }

}  // namespace terracut
#endif
