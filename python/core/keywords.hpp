#pragma once

/// Python's keywords, as members of the library's option structs.

#include "bridge.hpp"
#include "terracut/jobs/commands.hpp"

namespace terracut::python {

/// None leaves an option at its default. Throws ArgumentError for an unknown keyword, or a value of the wrong kind.
void set_keywords(Options& options, const nb::dict& keywords);

/// For each option: its keyword, its type as Python spells it, and its value.
nb::list describe_keywords(const Options& options);

/// What a Segmenter takes.
struct CameraSettings {
  CameraOptions camera;
  int threads = 0;

  static CameraSettings of(const nb::dict& keywords);
  Options options();

 private:
  Path config_;
};

/// What a Classifier takes.
struct CloudSettings {
  TrainOptions training;
  ClassifierOptions classifier;
  int threads = 0;

  static CloudSettings of(const nb::dict& keywords);
  Options options();
};

}  // namespace terracut::python
