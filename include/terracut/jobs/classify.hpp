#pragma once

#include "terracut/base/progress.hpp"
#include "terracut/cloud/classifier.hpp"
#include "terracut/io/crs.hpp"
#include "terracut/io/files.hpp"
#include "terracut/jobs/summary.hpp"

namespace terracut {

/// Has each task carried out by classify_task, anywhere that sees the same files, and gives each outcome to `done`, one
/// at a time. Tasks and outcomes are bytes.
using Dispatcher = std::function<void(const std::vector<std::string>& tasks,
                                      const std::function<void(std::size_t task, std::string_view outcome)>& done)>;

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
};

/// Labels each input, and writes out/summary.csv. A file that an earlier call finished is skipped, if it, its
/// neighbours, its outputs, the model and the options are as they were.
Summary classify(const ClassifyOptions& options, const Progress& progress = {});

/// A bad file is an outcome like any other. It throws only if trying again might help.
std::string classify_task(std::string_view task, const Progress& progress = {});
/// The outcome of a task that could not be carried out.
std::string failed_outcome(std::string_view cause);

}  // namespace terracut
