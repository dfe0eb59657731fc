#pragma once

#include "common/inputs.hpp"
#include "terracut/jobs/model_output.hpp"
#include "terracut/jobs/train.hpp"

namespace terracut {

/// Returns where the model went.
Path save_trained(const Model& model, const Path& out, const Failures& failures, const Progress& progress);

Summary train_on_clouds(const TrainOptions& options, const Progress& progress);
Summary train_on_images(const TrainOptions& options, const Progress& progress);
Summary train_on_recordings(const TrainOptions& options, const Progress& progress);

}  // namespace terracut
