#pragma once

/// Made-up airborne surveys with known truth, for training the built-in weights, the demo and tests.

#include "terracut/base/random.hpp"
#include "terracut/cloud/cloud.hpp"

namespace terracut {

/// Shares run from 0 to 1.
struct LandscapeStyle {
  float side_m = 100;
  float pulses_per_m2 = 8;
  float noise_m = 0.03F;  ///< The spread of the sensor's error in height.
  float drift_m = 0.05F;  ///< The same across the map.
  /// The chance that a pulse goes on after a return in foliage. Photogrammetry has 0.
  float penetration = 0.6F;
  float stray_share = 0;

  float tilt = 0.05F;       ///< The slope of the whole scene.
  float hills = 0.1F;       ///< The usual slope of its hills.
  float roughness = 0.02F;  ///< The usual slope of bumps that are a few metres wide.
  int cliffs = 0;
  int platforms = 0;   ///< Yards, squares and ramps that are dug out or held up by walls.
  int earthworks = 1;  ///< Embankments, cuttings and canals, some with bridges.

  float built_share = 0.3F;
  float building_m = 12;  ///< The usual length of a building.
  float wooded_share = 0.4F;
  float undergrowth_share = 0.3F;
  bool evergreen = false;  ///< Thick scrub in many layers, which few pulses get through.

  /// Anything from a dense flat town to a sparse scan of a steep forest, with about that many pulses.
  static LandscapeStyle any(float pulses, Random& random);
};

struct Landscape {
  LabelledCloud scan;            ///< With ASPRS codes, and x and y from 0 to the style's side.
  std::vector<float> heights_m;  ///< Of each point above the true ground.
};

Landscape generate_landscape(const LandscapeStyle& style, std::uint64_t seed);

/// Lifts the points of a real, level scan onto made-up hills. Their x and y must lie from 0 to the style's side.
void drape_over_hills(std::span<Position> positions, const LandscapeStyle& style, std::uint64_t seed);

}  // namespace terracut
