#pragma once

#include "terracut/cloud/ground.hpp"
#include "terracut/io/crs.hpp"
#include "terracut/io/files.hpp"
#include "terracut/jobs/dispatch.hpp"
#include "terracut/jobs/summary.hpp"

namespace terracut {

/// The field that `height` adds to a cloud.
inline constexpr const char* kHeightField = "height_above_ground";

struct GroundOptions {
  /// Clouds. Folders are searched, and mirrored in `out`.
  std::vector<Path> inputs;
  Path out;
  /// Any of ground_outputs(). `height` implies `cloud`.
  std::vector<std::string> write = {"cloud"};
  TerrainOptions terrain;
  /// Of the coordinates, in place of what the files say.
  std::optional<Units> units;
  /// Empty is the file's usual field for labels.
  std::string label_field;
  /// Empty works through the files here.
  Dispatcher dispatch;

  void validate() const;
};

/// cloud, dtm, dsm, chm and height.
const std::vector<std::string>& ground_outputs();

/// Finds the ground of each input, and writes what was asked for, a report for each file, and out/summary.csv. It
/// resumes as `classify` does.
Summary ground(const GroundOptions& options, const Progress& progress = {});

}  // namespace terracut
