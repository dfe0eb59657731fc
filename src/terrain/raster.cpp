#include "terracut/terrain/raster.hpp"

#include <cmath>

namespace terracut {

Window Window::over(double west, double south, double east, double north, double cell) {
  // A bound that lies on a cell's edge, up to rounding, does not add the cell beyond.
  constexpr double kSlack = 1e-6;
  const auto first = [&](double low) { return static_cast<std::int64_t>(std::floor(low / cell + kSlack)); };
  const auto count = [&](double low, double high) {
    return std::max<std::int64_t>(1, static_cast<std::int64_t>(std::ceil(high / cell - kSlack)) - first(low));
  };
  return {first(west), first(south), count(west, east), count(south, north)};
}

std::vector<Raster::Key> Raster::keys_in(const Window& window) {
  std::vector<Key> keys;
  for (auto y = window.row >> kBlockBits; y <= (window.row + window.height - 1) >> kBlockBits; ++y) {
    for (auto x = window.column >> kBlockBits; x <= (window.column + window.width - 1) >> kBlockBits; ++x)
      keys.emplace_back(x, y);
  }
  return keys;
}

float Raster::at(std::int64_t column, std::int64_t row) const {
  const auto block = blocks_.find({column >> kBlockBits, row >> kBlockBits});
  if (block == blocks_.end()) return NAN;
  return block->second.at(static_cast<int>(column & (kBlockSide - 1)), static_cast<int>(row & (kBlockSide - 1)));
}

Grid<float> Raster::read(const Window& window) const {
  Grid<float> values(static_cast<int>(window.width), static_cast<int>(window.height), NAN);
  for (const Key& key : keys_in(window)) {
    const auto block = blocks_.find(key);
    if (block == blocks_.end()) continue;
    for_each_shared(key, window,
                    [&](int column, int row, int x, int y) { values.at(x, y) = block->second.at(column, row); });
  }
  return values;
}

void Raster::write(const Window& window, const Grid<float>& values) {
  for (const Key& key : keys_in(window)) {
    Grid<float>* block = nullptr;
    for_each_shared(key, window, [&](int column, int row, int x, int y) {
      if (std::isnan(values.at(x, y))) return;
      if (block == nullptr) block = &blocks_.try_emplace(key, kBlockSide, kBlockSide, NAN).first->second;
      block->at(column, row) = values.at(x, y);
    });
  }
}

}  // namespace terracut
