#pragma once

#include <span>

#include "neighbourhood/geometry.hpp"
#include "terracut/network/features.hpp"

namespace terracut {

/// Triangles with a corner that is not a number count for nothing, here and below.
double surface_area(const Points& vertices, std::span<const Triangle> triangles);

/// Whether nearly every edge lies between two faces, as on a scanned object and unlike on terrain.
bool is_closed(std::span<const Triangle> triangles);

/// For each vertex of a mesh with an area of 1: how thick the body is there, and how the rest of it is spread out,
/// along the surface and through space. Distances along the surface hardly change as limbs bend.
Features mesh_features(const Points& vertices, std::span<const Triangle> triangles);

}  // namespace terracut
