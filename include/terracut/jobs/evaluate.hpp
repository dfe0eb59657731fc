#pragma once

#include "terracut/base/progress.hpp"
#include "terracut/io/crs.hpp"
#include "terracut/io/files.hpp"
#include "terracut/jobs/code_rules.hpp"
#include "terracut/jobs/summary.hpp"

namespace terracut {

struct EvaluateOptions {
  /// Two files, or two folders whose files are paired by name. They are label images, or clouds.
  Path truth;
  Path result;
  CodeRules codes;
  /// The field of a cloud that holds the result, if it is not the one that holds the truth.
  std::string result_field;
  /// The pictures that label images belong to, to draw errors on.
  Path images;
  /// Takes eval.html, and an overlay of errors for each image. If empty, eval.html alone goes beside the result.
  Path out;
  /// Whether code 2 is ground, whose terrain is then compared too. In the classes of a LAS truth it always is.
  bool terrain = false;
  /// A table or cloud of surveyed ground points, in the result's coordinates. With it, `truth` may be empty.
  Path check_points;
  /// Of the clouds' coordinates, in place of what their files say.
  std::optional<Units> units;
};

/// Scores a result wherever the truth is labelled. A result that is unknown there counts as wrong.
Summary evaluate(const EvaluateOptions& options, const Progress& progress = {});

}  // namespace terracut
