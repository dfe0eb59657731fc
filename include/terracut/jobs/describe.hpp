#pragma once

#include "terracut/base/progress.hpp"
#include "terracut/jobs/summary.hpp"
#include "terracut/stream/recording.hpp"

namespace terracut {

/// What terracut understands of a model, cloud, image, calibration or recording. Two paths are one calibration.
Summary describe(const std::vector<Path>& paths, const RecordingOptions& layout = {}, const SensorOptions& sensor = {},
                 const Progress& progress = {});

}  // namespace terracut
