#pragma once

#include "driving/fan_relief.hpp"

namespace terracut {

/// For each ray of a fan, 1 if its echo is ground that the robot can drive to from where it stands.
///
/// Ground spreads outwards and sideways, and never back towards the robot. So a kerb that is lost in the noise far away
/// does not open the road beside the robot.
std::vector<std::uint8_t> find_reach(const RayFan& fan, const FanRelief& relief, const DrivingLimits& limits);

}  // namespace terracut
