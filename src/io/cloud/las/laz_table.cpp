#include "cloud/las/laz_table.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

// The LAZ format fixes every constant here: a reader must adapt its odds exactly as the writer did.

namespace terracut {
namespace {

/// The odds of each symbol, which follow the counts at ever longer intervals.
class SymbolOdds {
 public:
  static constexpr unsigned kBits = 15;

  explicit SymbolOdds(std::uint32_t symbols) : counts_(symbols, 1), starts_(symbols), interval_((symbols + 6) / 2) {
    refresh();
  }

  bool is_last(std::uint32_t symbol) const { return symbol + 1 == counts_.size(); }
  std::uint32_t start(std::uint32_t symbol) const { return starts_[symbol]; }

  void count(std::uint32_t symbol) {
    ++counts_[symbol];
    if (++since_refresh_ < interval_) return;
    if (total() > 1U << kBits) {
      for (std::uint32_t& each : counts_) each = (each + 1) / 2;
    }
    refresh();
    interval_ = std::min<std::size_t>(5 * interval_ / 4, 8 * (counts_.size() + 6));
  }

 private:
  std::uint32_t total() const { return std::reduce(counts_.begin(), counts_.end()); }

  void refresh() {
    const std::uint32_t scale = 0x80000000U / total();
    std::exclusive_scan(counts_.begin(), counts_.end(), starts_.begin(), 0U);
    for (std::uint32_t& each : starts_) each = scale * each >> (31 - kBits);
    since_refresh_ = 0;
  }

  std::vector<std::uint32_t> counts_, starts_;
  std::size_t interval_;
  std::size_t since_refresh_ = 0;
};

/// The same for one bit.
class BitOdds {
 public:
  static constexpr unsigned kBits = 13;

  std::uint32_t of_zero() const { return of_zero_; }

  void count(bool bit) {
    zeros_ += !bit;
    if (++since_refresh_ < interval_) return;
    total_ += std::exchange(since_refresh_, 0);
    if (total_ > 1U << kBits) {
      zeros_ = (zeros_ + 1) / 2;
      total_ = std::max((total_ + 1) / 2, zeros_ + 1);
    }
    of_zero_ = zeros_ * (0x80000000U / total_) >> (31 - kBits);
    interval_ = std::min(5 * interval_ / 4, 64U);
  }

 private:
  std::uint32_t zeros_ = 1;
  std::uint32_t total_ = 2;
  std::uint32_t of_zero_ = 1U << (kBits - 1);
  std::uint32_t interval_ = 4;
  std::uint32_t since_refresh_ = 0;
};

/// An arithmetic coder: each value narrows a range, whose leading bytes are the output.
class RangeCoder {
 public:
  void put(std::uint32_t symbol, SymbolOdds& odds) {
    const std::uint32_t unit = length_ >> SymbolOdds::kBits;
    const std::uint32_t start = odds.start(symbol) * unit;
    narrow(start, (odds.is_last(symbol) ? length_ : odds.start(symbol + 1) * unit) - start);
    odds.count(symbol);
  }

  void put(bool bit, BitOdds& odds) {
    const std::uint32_t zero = odds.of_zero() * (length_ >> BitOdds::kBits);
    bit ? narrow(zero, length_ - zero) : narrow(0, zero);
    odds.count(bit);
  }

  /// With even odds.
  void put_bits(std::uint32_t value, unsigned bits) {
    if (bits > 19) {
      put_bits(value & 0xFFFFU, 16);
      return put_bits(value >> 16U, bits - 16);
    }
    narrow(value * (length_ >> bits), length_ >> bits);
  }

  /// Pads the output, since a reader runs four bytes ahead.
  std::string finish() {
    const bool wide = length_ > 2 * kShortest;
    wide ? narrow(kShortest, kShortest >> 1U) : narrow(kShortest >> 1U, kShortest >> 9U);
    return bytes_ + std::string(wide ? 3 : 2, '\0');
  }

 private:
  static constexpr std::uint32_t kShortest = 1U << 24U;

  void narrow(std::uint32_t start, std::uint32_t length) {
    base_ += start;
    bool carry = base_ < start;
    for (auto byte = bytes_.rbegin(); carry && byte != bytes_.rend(); ++byte) {
      *byte = static_cast<char>(static_cast<std::uint8_t>(*byte) + 1);
      carry = *byte == 0;
    }
    for (length_ = length; length_ < kShortest; length_ <<= 8U, base_ <<= 8U) bytes_ += static_cast<char>(base_ >> 24U);
  }

  std::string bytes_;
  std::uint32_t base_ = 0;
  std::uint32_t length_ = UINT32_MAX;
};

/// Codes a step from one number to the next as its width in bits, and then its place among the steps of that width.
class StepCoder {
 public:
  void put(std::int64_t step, SymbolOdds& widths) {
    const auto width = static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(step > 0 ? step - 1 : -step)));
    coder_.put(width, widths);
    if (width == 0) return coder_.put(step == 1, zero_or_one_);
    const auto place = static_cast<std::uint32_t>(step > 0 ? step - 1 : step + (std::int64_t{1} << width) - 1);
    const unsigned low_bits = width - std::min(width, kModelledBits);
    coder_.put(place >> low_bits, places_.try_emplace(width, 1U << (width - low_bits)).first->second);
    if (low_bits > 0) coder_.put_bits(place & ((1U << low_bits) - 1), low_bits);
  }

  std::string finish() { return coder_.finish(); }

 private:
  static constexpr unsigned kModelledBits = 8;

  RangeCoder coder_;
  BitOdds zero_or_one_;
  std::map<unsigned, SymbolOdds> places_;
};

}  // namespace

std::string encode_laz_table(std::span<const LazChunk> chunks, bool sizes_vary) {
  std::string table(8, '\0');  // Its version, 0, and the number of chunks.
  store(table, 4, static_cast<std::uint32_t>(chunks.size()));
  if (chunks.empty()) return table;
  constexpr std::uint32_t kWidths = 33;
  SymbolOdds widths_of_points(kWidths);
  SymbolOdds widths_of_bytes(kWidths);
  StepCoder coder;
  LazChunk last;
  for (const LazChunk& chunk : chunks) {
    if (sizes_vary) coder.put(static_cast<std::int64_t>(chunk.points - last.points), widths_of_points);
    coder.put(static_cast<std::int64_t>(chunk.bytes - last.bytes), widths_of_bytes);
    last = chunk;
  }
  return table + coder.finish();
}

}  // namespace terracut
