#include "terracut/network/multiply.hpp"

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

/// A band of `right` and of the bias, one or two vectors wide. Only `width` of its columns are real.
struct Band {
  const float* right;
  const float* bias;
  std::size_t first_column;
  std::size_t width;
};

/// Writes the first `count` lanes.
HWY_INLINE void finish(const Product& product, Vector sums, std::size_t count, float* out) {
  const Tag tag;
  const float floor = product.rectify ? 0 : -std::numeric_limits<float>::infinity();
  if (count >= hn::Lanes(tag)) {
    if (product.accumulate) sums = hn::Add(sums, hn::LoadU(tag, out));
    hn::StoreU(hn::Max(hn::Set(tag, floor), sums), tag, out);
    return;
  }
  float spill[kMaxLanes];
  hn::StoreU(sums, tag, spill);
  for (std::size_t column = 0; column < count; ++column) {
    out[column] = std::max(spill[column] + (product.accumulate ? out[column] : 0), floor);
  }
}

template <bool kPaired>
HWY_INLINE void finish_row(const Product& product, const Band& band, std::size_t row, Vector low, Vector high) {
  if (row >= product.rows) return;
  const std::size_t lanes = hn::Lanes(Tag());
  float* out = product.out + row * product.columns + band.first_column;
  finish(product, low, kPaired ? lanes : band.width, out);
  if (kPaired) finish(product, high, band.width - lanes, out + lanes);
}

HWY_INLINE void add_multiple(float factor, Vector right_low, Vector right_high, Vector& low, Vector& high) {
  const Vector spread = hn::Set(Tag(), factor);
  low = hn::MulAdd(spread, right_low, low);
  high = hn::MulAdd(spread, right_high, high);
}

/// Keeps a tile of six rows by two vectors in registers for the whole depth. Unless `kPaired`, the second vector's sums
/// go unused, and the compiler drops them.
template <bool kPaired>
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
      const Vector right_high = kPaired ? hn::LoadU(tag, right + lanes) : right_low;
      add_multiple(left[0][at], right_low, right_high, low0, high0);
      add_multiple(left[1][at], right_low, right_high, low1, high1);
      add_multiple(left[2][at], right_low, right_high, low2, high2);
      add_multiple(left[3][at], right_low, right_high, low3, high3);
      add_multiple(left[4][at], right_low, right_high, low4, high4);
      add_multiple(left[5][at], right_low, right_high, low5, high5);
      right += product.columns;
    }
    finish_row<kPaired>(product, band, row, low0, high0);
    finish_row<kPaired>(product, band, row + 1, low1, high1);
    finish_row<kPaired>(product, band, row + 2, low2, high2);
    finish_row<kPaired>(product, band, row + 3, low3, high3);
    finish_row<kPaired>(product, band, row + 4, low4, high4);
    finish_row<kPaired>(product, band, row + 5, low5, high5);
  }
}

void multiply(const Product& product) {
  const std::size_t lanes = hn::Lanes(Tag());
  std::vector<float> padded;
  for (std::size_t first = 0; first < product.columns; first += 2 * lanes) {
    const std::size_t width = std::min(2 * lanes, product.columns - first);
    float bias[2 * kMaxLanes] = {};
    if (product.bias != nullptr) std::copy_n(product.bias + first, width, bias);
    const float* right = product.right;
    if (width % lanes != 0) {
      // Spare lanes read on into the next row, so only the last row needs room after it.
      padded.resize(product.depth * product.columns + lanes);
      std::copy_n(right, product.depth * product.columns, padded.begin());
      right = padded.data();
    }
    const Band band{right + first, bias, first, width};
    (width > lanes ? multiply_band<true> : multiply_band<false>)(product, band);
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
