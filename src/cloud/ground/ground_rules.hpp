#pragma once

#include "ground/levels.hpp"
#include "terracut/cloud/classifier.hpp"

namespace terracut {

/// The score of a class that the user has ruled out. It is far below any that a network gives.
inline constexpr float kForbiddenScore = -500;

/// Holds a classifier's result to the ground filter's, point by point, as the model's GroundRules say.
/// The model and the network must be those that gave the result.
void apply_ground_rules(const CloudModel& model, const Levels& levels, const ScanNetwork& network,
                        Classification& result);

}  // namespace terracut
