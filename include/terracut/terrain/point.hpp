#pragma once

namespace terracut {

/// In metres from a nearby origin, with z up.
struct TerrainPoint {
  float x;
  float y;
  float z;
};

}  // namespace terracut
