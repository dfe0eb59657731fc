#pragma once

#include "neighbourhood/nodes.hpp"
#include "terracut/base/progress.hpp"

namespace terracut {

/// Heights in a column of voxels, and in the 3x3 columns around it.
struct Column {
  float low;
  float high;
  float low_around;
  float high_around;
  float usual_low;  ///< The median of those columns' lows, which a stray point below the ground does not move.
  float usual_high;
  float voxels;
  float columns_around;
};

/// The unbroken stack of voxels that a voxel is part of.
struct Stack {
  int column;
  float low;
  float high;
};

/// The neighbourhoods of a scan at one scale.
struct Level {
  std::vector<CellKey> keys;
  std::vector<float> lows, highs;  ///< Of the nodes in each voxel.
  std::vector<Shape> shapes;       ///< Of the nodes in the 3x3x3 voxels around each.
  /// Means there: of the nodes' attributes, and then of the shapes around them at each finer level. Those tell a wall
  /// with windows from a tree with the same outline.
  Features means;
  std::vector<Stack> stacks;
  std::vector<Column> columns;
  std::vector<int> parents;  ///< Each voxel's in the next level.
};

/// The first level's voxels are the nodes, and each next one's are twice as wide. Moments add up from one level to
/// the next, so the widest neighbourhood costs no more than the narrowest.
std::vector<Level> build_pyramid(const Nodes& nodes, int levels, const Progress& progress = {});

}  // namespace terracut
