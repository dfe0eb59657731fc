#pragma once

#include "bridge.hpp"
#include "terracut/stream/sensor.hpp"

namespace terracut::python {

/// From an object with the attributes of terracut.messages.RosCamera.
RosCamera ros_camera_of(nb::handle camera);

/// From an object with the attributes of terracut.arrays.RawFrame. Its images share the arrays' memory.
RawFrame raw_frame_of(nb::handle frame);

}  // namespace terracut::python
