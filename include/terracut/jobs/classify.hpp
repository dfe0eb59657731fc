#pragma once

#include "terracut/base/progress.hpp"
#include "terracut/cloud/classifier.hpp"
#include "terracut/io/crs.hpp"
#include "terracut/io/files.hpp"
#include "terracut/jobs/dispatch.hpp"
#include "terracut/jobs/summary.hpp"

namespace terracut {

struct ClassifyOptions {
  /// Clouds or images, as the model takes. Folders are searched, and mirrored in `out`.
  std::vector<Path> inputs;
  /// Empty for the built-in classes of airborne and drone clouds.
  Path model;
  Path out;
  /// If given, it must be the model's.
  std::optional<Preset> preset;
  /// Adds a field to each cloud, or writes out/confidence for images.
  bool confidence = false;
  /// Writes out/colours: each cloud as a PLY in class colours, or each image with an overlay.
  bool colours = false;

  /// Empty works through the files here.
  Dispatcher dispatch;

  // The rest is for clouds.
  /// Of their coordinates, in place of what their files say.
  std::optional<Units> units;
  ClassifierOptions classifier;
  /// Empty is the field that held the training labels.
  std::string label_field;
  /// Points that have one of these codes keep it.
  std::vector<Code> keep;
  /// If not empty, only points that have one of these codes may change.
  std::vector<Code> only;
  /// Each of these classes is written as its value.
  std::map<Code, Code> remapped;
  /// For the built-in classes: the two heights in metres at which the bands of vegetation change. Empty is 0.5 and 1.5.
  std::vector<double> vegetation_bands_m;
  /// Writes out/suggested: for each cloud, this many small areas that are worth labelling next.
  std::uint64_t suggested = 0;
};

/// Labels each input, and writes out/summary.csv. A file that an earlier call finished is skipped, if it, its
/// neighbours, its outputs, the model and the options are as they were.
Summary classify(const ClassifyOptions& options, const Progress& progress = {});

}  // namespace terracut
