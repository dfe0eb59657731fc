#pragma once

/// Signs that a cloud's coordinates are not lengths on a level plane with z up, whatever its file says.

#include <optional>

#include "terracut/cloud/cloud.hpp"

namespace terracut {

/// Whether the points lie as only longitudes and latitudes beside heights in metres would.
bool looks_like_degrees(const Bounds& bounds);

/// Whether they are as far from the origin, in metres, as the earth's surface is from its centre.
bool lies_on_the_globe(const Bounds& bounds);
/// The same, and with a z that no height on a map could be.
bool looks_earth_centred(const Bounds& bounds);

/// 'x' or 'y' if the points spread out across that axis as ground does across the vertical. They are a sample of the
/// whole cloud.
std::optional<char> other_up_axis(std::span<const Position> points);

}  // namespace terracut
