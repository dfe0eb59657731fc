#pragma once

#include "terracut/terrain/ground_filter.hpp"

namespace terracut {

struct GroundExample {
  std::vector<TerrainPoint> points;  ///< With no negative x or y.
  Labels truth;                      ///< 1 for ground, 0 for anything else, and kNoLabel where it is not known.
  std::vector<float> heights_m;      ///< Above the true ground.
};

/// Trains each stage on what the stages before it make of the examples. All of them are held in memory.
GroundModel train_ground_model(std::span<const GroundExample> examples, std::uint64_t seed,
                               const Progress& progress = {});

/// The model as the C++ that GroundModel::built_in is compiled from.
std::string source_of(const GroundModel& model);

}  // namespace terracut
