#pragma once

#include "terracut/base/preset.hpp"
#include "terracut/base/progress.hpp"
#include "terracut/io/files.hpp"
#include "terracut/jobs/summary.hpp"

namespace terracut {

struct DemoOptions {
  Path out = "terracut-demo";
  Preset preset = Preset::kDefault;
  std::uint64_t seed = 0;
};

/// Renders a stereo drive and two scans as files, and gives them to the same jobs as a user's files.
Summary demo(const DemoOptions& options, const Progress& progress = {});

}  // namespace terracut
