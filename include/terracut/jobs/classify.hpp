#pragma once

#include "terracut/base/progress.hpp"
#include "terracut/cloud/classifier.hpp"
#include "terracut/io/files.hpp"
#include "terracut/jobs/summary.hpp"

namespace terracut {

struct ClassifyOptions {
  /// Clouds or images, as the model takes. Folders are searched, and mirrored in `out`.
  std::vector<Path> inputs;
  Path model;
  Path out;
  /// If given, it must be the model's.
  std::optional<Preset> preset;
  /// Adds a field to each cloud, or writes out/confidence for images.
  bool confidence = false;
  /// Writes out/colours: each cloud as a PLY in class colours, or each image with an overlay.
  bool colours = false;

  // The rest is for clouds.
  ClassifierOptions classifier;
  /// Empty is the field that held the training labels.
  std::string label_field;
  /// Points that have one of these codes keep it.
  std::vector<Code> keep;
  /// If not empty, only points that have one of these codes may change.
  std::vector<Code> only;
};

Summary classify(const ClassifyOptions& options, const Progress& progress = {});

}  // namespace terracut
