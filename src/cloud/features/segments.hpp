#pragma once

#include "neighbourhood/pyramid.hpp"

namespace terracut {

/// The voxels of one level, grouped into smooth surfaces and the rough clumps between them. A neighbourhood cannot tell
/// the side of a van from a wall, but the size of the whole surface can.
struct Segments {
  struct Segment {
    float count = 0;
    float low = 0;
    float high = 0;
    float width = 0;  ///< Standard deviations, seen from above.
    float length = 0;
    float roughness = 0;  ///< Means over its voxels.
    float level = 0;
  };
  std::vector<int> of_voxel;
  std::vector<Segment> segments;

  /// A surface may run on for ever, so it is measured only in the 3x3 columns around each voxel. Those are
  /// 2^`block_shift` voxels wide. That keeps features the same whatever the size of the cloud or its tiles.
  static Segments of(const Level& level, int block_shift);
};

}  // namespace terracut
