#pragma once

#include "bridge.hpp"
#include "terracut/camera/map/costmap.hpp"
#include "terracut/stream/pipeline.hpp"

namespace terracut::python {

/// Adds the class Costmap, and the method of a result that gives one.
void bind_costmap(nb::module_& module, nb::class_<CameraResult>& result);

}  // namespace terracut::python
