#pragma once

#include "terracut/jobs/landscape.hpp"
#include "terracut/terrain/ground_training.hpp"

namespace terracut {

/// In any style, with about that many pulses.
Landscape any_landscape(float pulses, Random& random);

/// Moved so that its lowest corner is the origin, with heights above the ground that its code 2 gives.
Landscape read_survey(const std::string& path);

/// A turned, thinned and stretched copy of a real survey, on made-up hills.
Landscape varied(const Landscape& survey, Random& random);

/// Producers leave much of the ground out of code 2, and low growth is ground for a terrain model. So the truth goes by
/// height as well as by code.
GroundExample ground_example_of(const Landscape& landscape);

}  // namespace terracut
