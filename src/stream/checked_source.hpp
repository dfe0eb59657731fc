#pragma once

#include "terracut/stream/recording.hpp"

namespace terracut {

/// Tries how well the first pair of a recording matches. Throws InputError if left and right are swapped. If the images
/// are rectified already, where their calibration is for raw ones, it gives frames that say so.
std::unique_ptr<FrameSource> checked(std::unique_ptr<FrameSource> source, const Path& name);

}  // namespace terracut
