#pragma once

#include "pyramid.hpp"

namespace terracut {

/// The voxels of one level, grouped into smooth surfaces and the rough clumps between them. A neighbourhood cannot tell
/// the side of a van from a wall, but the size of the whole surface can.
struct Segments {
  struct Segment {
    float count = 0;
    float low = HUGE_VALF;
    float high = -HUGE_VALF;
    float width = 0;  ///< Standard deviations, seen from above.
    float length = 0;
    float roughness = 0;  ///< Means over its voxels.
    float level = 0;
  };
  std::vector<int> of_voxel;
  std::vector<Segment> segments;

  static Segments of(const Level& level);
};

}  // namespace terracut
