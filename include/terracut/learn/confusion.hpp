#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace terracut {

/// Counts of true code against given code, and the scores that follow from them.
class Confusion {
 public:
  /// Items whose true code is `ignored` are not counted. Throws ArgumentError if the lengths differ.
  void add(std::span<const std::uint8_t> truth, std::span<const std::uint8_t> result, int ignored);
  void add(std::uint8_t truth, std::uint8_t result) { ++counts_[truth * kCodes + result]; }

  std::uint64_t count(int truth, int result) const { return counts_[truth * kCodes + result]; }
  std::uint64_t truly(int code) const;
  std::uint64_t given(int code) const;
  std::uint64_t total() const;

  /// The codes that occur in the truth, and those that occur on either side.
  std::vector<int> true_codes() const;
  std::vector<int> all_codes() const;

  /// These are NaN where nothing was counted.
  double accuracy() const;
  double iou(int code) const;
  /// Over the true codes.
  double mean_iou() const;

 private:
  static constexpr int kCodes = 256;
  std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(kCodes * kCodes);
};

}  // namespace terracut
