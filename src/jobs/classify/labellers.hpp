#pragma once

#include "batch/file_task.hpp"
#include "terracut/io/model_file.hpp"
#include "terracut/jobs/classify.hpp"

namespace terracut {

/// The kinds of a task's extra outputs, which are also their folders.
inline constexpr const char* kConfidence = "confidence";
inline constexpr const char* kColours = "colours";

/// The names of an outcome's figures.
inline constexpr const char* kMeanConfidence = "mean_confidence";
inline constexpr const char* kLpScore = "lp_score";
inline constexpr const char* kLpBound = "lp_bound";

Labeller make_image_labeller(CameraModel model, const ClassifyOptions& options);
Labeller make_cloud_labeller(CloudModel model, const ClassifyOptions& options);

}  // namespace terracut
