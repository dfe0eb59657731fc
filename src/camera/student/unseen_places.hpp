#pragma once

/// Ways for a self-taught model to cope with what it has not been shown.

#include "student/scaled_view.hpp"

namespace terracut {

/// A near obstacle fills its own surroundings, but a distant one is small, and has ground all around its foot. And a
/// grey car has the colours of a road, so obstacles borrow those too.
void disguise_obstacles(const FeatureSet& features, Features& nodes, const Labels& truth, Random& random);

/// Adds obstacles that lie just outside the spread of the ground's features, so that what is like neither class is
/// not taken for ground.
void add_strangers(const FeatureSet& features, Features& nodes, Labels& truth, Random& random);

/// To a frozen model, all of a new place looks strange. This takes the ground that range shows there back to the
/// ground that it remembers. It is empty if either is missing.
std::vector<float> shift_to_known_ground(const FeatureSet& features, const Replay& memory, const ScaledView& whole,
                                         Random random);

}  // namespace terracut
