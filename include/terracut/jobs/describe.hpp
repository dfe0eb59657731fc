#pragma once

#include "terracut/base/progress.hpp"
#include "terracut/io/files.hpp"
#include "terracut/jobs/summary.hpp"

namespace terracut {

/// What terracut understands of a model, cloud, image, calibration or recording.
Summary describe(const Path& path, const Progress& progress = {});

}  // namespace terracut
