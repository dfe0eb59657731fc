#pragma once

#include <optional>

#include "filter/cascade.hpp"

namespace terracut {

/// Measures any point of a tile against the ground that the cascade found. The columns must outlive it.
class PointJudge {
 public:
  static constexpr int kFeatures = 30;

  PointJudge(const TerrainTile& tile, const Columns& columns, const Cascade& cascade, const Progress& progress);

  /// The kind of a point that is clear without a network. For any other it writes the features.
  std::optional<PointKind> settle_or_describe(const TerrainPoint& point, float* out) const;
  const Triangulation& surface() const { return ground_.surface(); }

 private:
  /// How a column's points lie above the surface.
  struct Layers {
    static constexpr std::array kTopsM = {-0.05F, 0.05F, 0.12F, 0.25F, 0.6F, 2.0F};
    std::array<std::uint16_t, kTopsM.size()> counts{};
    /// For each quarter of the column: the least height, and the greatest among those that are counted.
    std::array<float, 4> lows = {HUGE_VALF, HUGE_VALF, HUGE_VALF, HUGE_VALF};
    std::array<float, 4> highs = {};
    int vertex = -1;
    float margin = 0;  ///< Of its highest candidate.
  };
  /// Counts of points in a wide cell, by storeys above the surface.
  using Storeys = std::array<std::uint32_t, 64>;

  void find_ceilings(const Grid<Storeys>& storeys);
  float* describe_layers(const TerrainPoint& point, float height, float* out) const;

  const Columns& columns_;
  Support ground_;
  Grid<Layers> layers_;
  Grid<float> ceilings_;  ///< Heights above the surface, beyond which a point is noise.
};

}  // namespace terracut
