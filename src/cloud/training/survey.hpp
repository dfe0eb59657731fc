#pragma once

#include "terracut/cloud/training.hpp"
#include "training/samples.hpp"

namespace terracut {

/// What the training clouds settle before any learning: classes, attributes and scales, and what is held out.
struct Survey {
  CloudModel model;
  std::vector<Source> sources;
  bool held_out_files = false;

  static Survey of(std::span<const LabelledCloud> clouds, const TrainingOptions& options, const Progress& progress);
};

}  // namespace terracut
