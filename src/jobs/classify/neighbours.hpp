#pragma once

#include "classify/file_task.hpp"

namespace terracut {

/// Gives each task the other inputs that lie within `reach_m` of it, by their headers. Only georeferenced files in one
/// system count: sweeps and meshes all overlap at the origin, and have nothing to do with each other.
void find_neighbours(std::vector<FileTask>& tasks, double reach_m, const std::optional<Units>& units,
                     const Progress& progress);

}  // namespace terracut
