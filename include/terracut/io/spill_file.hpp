#pragma once

#include "terracut/cloud/tiles.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

/// A spill file on the disk that holds `folder`. It has no name there, so nothing is left of it, even after a kill.
/// It throws OutputError.
std::unique_ptr<SpillFile> make_spill_file(const Path& folder);

}  // namespace terracut
