#pragma once

#include "terracut/camera/segmenter.hpp"
#include "terracut/cloud/training.hpp"
#include "terracut/io/crs.hpp"
#include "terracut/jobs/code_rules.hpp"
#include "terracut/jobs/summary.hpp"
#include "terracut/stream/recording.hpp"

namespace terracut {

struct TrainOptions {
  /// Labelled clouds; or images, with `labels`; or recordings, which teach themselves. Folders are searched.
  std::vector<Path> inputs;
  Path out;
  /// PNGs named as the images are, or labelled pieces that were cut out of the clouds.
  Path labels;
  CodeRules codes;
  /// Of the clouds' coordinates, in place of what their files say.
  std::optional<Units> units;
  /// Further fields of the clouds to learn from.
  std::vector<std::string> features;
  /// Learns LAS code 1 as a class, even where it looks like the unlabelled rest around a few patches.
  bool learn_unclassified = false;
  /// Its preset, seed and slack penalty hold for images too.
  TrainingOptions training;
  RecordingOptions layout;
  SensorOptions sensor;
  SegmenterOptions segmenter;
  Path body_mask;  ///< Read into the robot's `body`.
};

Summary train(const TrainOptions& options, const Progress& progress = {});

}  // namespace terracut
