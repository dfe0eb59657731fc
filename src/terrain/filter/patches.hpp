#pragma once

#include <optional>

#include "filter/columns.hpp"

namespace terracut {

/// How much the height may change along an edge that is smooth.
struct Smoothness {
  float step_m;
  float slope;

  /// By how much the rise from one point to the other exceeds that.
  float excess(const TerrainPoint& from, const TerrainPoint& to) const {
    constexpr float kLongestRunM = 3;  // Across a gap, the whole rise may be one wall.
    return to.z - from.z - step_m - slope * std::min(kLongestRunM, std::sqrt(squared_distance(from, to)));
  }
};

/// Sets of candidates that smooth edges join, such as a roof or a field. None crosses the lines of a grid of blocks, if
/// that has an offset, so that a tile's overlap holds all of each.
class Patches {
 public:
  static constexpr int kFeatures = 4;

  Patches(const Candidates& candidates, std::span<const Graph::Edge> edges, Smoothness smoothness,
          std::optional<int> block_offset_m);

  /// Its patch's size, and whether the steps around it lead up or down.
  float* describe(int candidate, float* out) const;
  /// Whether nearly every step around its patch leads down, and the patch is small, or else flat and walled all round.
  bool is_floating(int candidate) const;
  /// For each candidate, the mean of the values in its patch.
  std::vector<float> pool(std::span<const float> values) const;

 private:
  struct Box {
    TerrainPoint low{HUGE_VALF, HUGE_VALF, HUGE_VALF};
    TerrainPoint high{-HUGE_VALF, -HUGE_VALF, -HUGE_VALF};

    void extend(const TerrainPoint& point);
  };
  struct Patch {
    float size = 0;
    float steps_up = 0;
    float steps_down = 0;
    float drop_m = 0;
    Box own;
    Box below;  ///< Of the feet of its steps down.
  };

  std::vector<int> patch_of_;  ///< For each candidate.
  std::vector<Patch> patches_;
};

/// For each candidate, the least sum of excess rises on any path from a start, up to a limit. A roof takes a climb, and
/// a terrace with a ramp does not.
std::vector<float> climbs_from(std::span<const int> starts, const Candidates& candidates, const Graph& graph,
                               Smoothness smoothness);

}  // namespace terracut
