#pragma once

#include "bridge.hpp"
#include "terracut/camera/map/costmap.hpp"

namespace terracut::python {

/// A result, with the settings that its map needs.
struct Result {
  Segmentation segmentation;
  Robot robot;
  MapOptions map;
};

}  // namespace terracut::python
