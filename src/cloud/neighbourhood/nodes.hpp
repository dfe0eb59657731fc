#pragma once

#include "neighbourhood/cells.hpp"
#include "neighbourhood/geometry.hpp"
#include "terracut/network/features.hpp"
#include "terracut/network/graph.hpp"

namespace terracut {

/// A cloud as a model takes it: only what can be used, near the origin, and with every attribute as a plain column.
struct Scan {
  Points points;  ///< x is NaN for a point that is not usable.
  std::span<const Triangle> triangles;
  Features attributes;
  /// Whether voxels are laid out from the origin, which no point lies below. Otherwise it is from the lowest corner.
  bool anchored = false;
};

/// Up to this many voxels across, moments keep their precision.
inline constexpr double kWidestVoxels = 1 << 17;

/// The points of a scan, merged to one node for each occupied voxel. That evens out density, and saves work where
/// points are crowded.
struct Nodes {
  Cells cells;          ///< Items are the scan's points.
  Points positions;     ///< In voxels, from the lowest corner.
  Features attributes;  ///< Their means, and then the logarithm of the number of points.
  std::vector<Graph::Edge> mesh_edges;

  /// Throws InputError if no point is usable, or if they span too many voxels.
  static Nodes of(const Scan& scan, double voxel_size);
  std::size_t size() const { return positions.size(); }
};

/// The median distance from a point to the nearest that is not at the same place. 0 if there is no such pair.
double point_spacing(const Points& points);

}  // namespace terracut
