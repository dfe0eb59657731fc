#pragma once

#include "batch/file_task.hpp"
#include "terracut/jobs/ground.hpp"

namespace terracut {

/// The kinds of output. A task's main output is its report, which is always written.
inline constexpr const char* kCloud = "cloud";
inline constexpr const char* kHeight = "height";
inline constexpr const char* kDtm = "dtm";
inline constexpr const char* kDsm = "dsm";
inline constexpr const char* kChm = "chm";

inline bool writes(const GroundOptions& options, std::string_view kind) {
  return std::ranges::count(options.write, kind) > 0;
}

Labeller make_ground_labeller(const GroundOptions& options);

}  // namespace terracut
