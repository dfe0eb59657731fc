#pragma once

#include "batch/file_task.hpp"
#include "terracut/io/cloud_file.hpp"

namespace terracut {

/// The kinds of a task's extra outputs that say where to label next.
inline constexpr const char* kSuggestedPoints = "suggested points";
inline constexpr const char* kSuggestedAreas = "suggested areas";

/// A point's code and confidence. The code is kNoCode if the model did not label it.
using VerdictAt = std::function<std::pair<Code, float>(std::size_t point)>;

/// Writes `count` squares as GeoJSON, and their points as a cloud to correct. `side` is in the file's units.
void write_suggestions(const CloudFile& file, const VerdictAt& verdict_at, std::size_t count, double side,
                       const FileTask& task, const Progress& progress);

}  // namespace terracut
