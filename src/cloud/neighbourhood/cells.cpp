#include "neighbourhood/cells.hpp"

#include <numeric>

namespace terracut {
namespace {

struct Entry {
  CellKey key;
  int item;
};

/// A radix sort that passes over the bits in which no keys differ, which on a scan is over half of them.
void sort_by_key(std::vector<Entry>& entries) {
  constexpr int kDigitBits = 11;
  constexpr CellKey kDigits = 1 << kDigitBits;
  CellKey differing = 0;
  for (const Entry& entry : entries) differing |= entry.key ^ entries[0].key;
  std::vector<Entry> sorted(entries.size());
  for (int shift = 0; shift < 63 && differing >> shift != 0; shift += kDigitBits) {
    shift += std::countr_zero(static_cast<std::uint64_t>(differing >> shift));
    std::array<int, kDigits> starts{};
    for (const Entry& entry : entries) ++starts[(entry.key >> shift) & (kDigits - 1)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
    for (const Entry& entry : entries) sorted[starts[(entry.key >> shift) & (kDigits - 1)]++] = entry;
    entries.swap(sorted);
  }
}

}  // namespace

Cells Cells::of(std::span<const CellKey> keys) {
  std::vector<Entry> entries;
  entries.reserve(keys.size());
  for (int item = 0; item < std::ssize(keys); ++item) {
    if (keys[item] >= 0) entries.push_back({keys[item], item});
  }
  sort_by_key(entries);
  Cells cells{{}, std::vector<int>(keys.size(), -1)};
  for (const auto [key, item] : entries) {
    if (cells.keys.empty() || cells.keys.back() != key) cells.keys.push_back(key);
    cells.of_item[item] = static_cast<int>(cells.keys.size()) - 1;
  }
  return cells;
}

}  // namespace terracut
