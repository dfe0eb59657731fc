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

/// Finds which of the classes are ground. The sources must have their levels.
GroundRules ground_rules_for(std::span<const Source> sources, const CloudModel& model);

}  // namespace terracut
