#pragma once

#include <optional>

#include "terracut/base/progress.hpp"
#include "terracut/io/model_file.hpp"

namespace terracut {

/// Saves one learner's models, by the rule for all outputs. A model may lie anywhere and carries its own checksum, so
/// it needs no journal.
///
/// It replaces a model that this learner started from or saved, and one that is the same byte for byte. Any other model
/// of the same kind is first renamed, as site.model to site.earlier-1.model. All else is refused, by an OutputError.
class ModelOutput {
 public:
  enum class Kind { kClouds, kLabelledImages, kSelfTaught };

  /// Refuses, before any work, a file that save() would.
  static void check(const Path& path, Kind kind);

  /// Says that the learner started from that file.
  void continues(const Path& path);
  /// Also refuses a camera model that has learned nothing.
  void save(const Path& path, const Model& model, const Progress& progress = {});

  /// For a model that was learned from only some of its inputs. It never takes the place of an earlier one, but goes
  /// beside it, as site.partial.model. Returns where it went.
  Path save_partial(const Path& path, const Model& model, const Progress& progress);

 private:
  std::optional<std::size_t> own_hash_;
};

}  // namespace terracut
