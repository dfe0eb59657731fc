#pragma once

#include "terracut/cloud/cloud.hpp"

/// The classes of the LAS standard that terracut gives a meaning to.
namespace terracut::asprs {

inline constexpr Code kUnclassified = 1;
inline constexpr Code kGround = 2;
inline constexpr Code kLowVegetation = 3;
inline constexpr Code kMediumVegetation = 4;
inline constexpr Code kHighVegetation = 5;
inline constexpr Code kBuilding = 6;
inline constexpr Code kLowNoise = 7;
inline constexpr Code kWater = 9;
inline constexpr Code kBridge = 17;
inline constexpr Code kHighNoise = 18;

/// The heights above the ground at which low vegetation becomes medium, and medium becomes high.
struct VegetationBands {
  float medium_m = 0.5F;
  float high_m = 1.5F;

  Code code_at(float height_m) const {
    return height_m < medium_m ? kLowVegetation : height_m < high_m ? kMediumVegetation : kHighVegetation;
  }
};

}  // namespace terracut::asprs
