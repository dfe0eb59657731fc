#pragma once

#include "student/student.hpp"
#include "terracut/camera/segmenter.hpp"

namespace terracut {

/// The parts of the method that differ between presets. They are picked once, when a Segmenter is made.
struct Stages {
  std::unique_ptr<const Teacher> teacher;
  ParallaxMeter parallax;
  FeatureSet features;
  std::unique_ptr<Student> student;

  /// The student takes its state out of `model`, and a new model gets its preset's groups of features.
  /// Throws ArgumentError for a model whose parts do not fit each other.
  Stages(CameraModel& model, const SegmenterOptions& options);
  void make_student(CameraModel& model, const SegmenterOptions& options);
};

}  // namespace terracut
