#pragma once

#include "common/inputs.hpp"
#include "terracut/jobs/train.hpp"

namespace terracut {

Summary train_on_clouds(const TrainOptions& options, const Progress& progress);
Summary train_on_images(const TrainOptions& options, const Progress& progress);
Summary train_on_recordings(const TrainOptions& options, const Progress& progress);

}  // namespace terracut
