#pragma once

#include <span>

#include "terracut/base/progress.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

/// Warns of the files in those of `paths` that are folders, outside `except`, which are neither clouds nor images.
/// Files that usually lie beside data, such as notes, calibrations and indexes, are not named.
void warn_of_unread_files(std::span<const Path> paths, const Path& except, const Progress& progress);

}  // namespace terracut
