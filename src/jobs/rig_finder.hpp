#pragma once

#include <map>

#include "terracut/io/calibration_file.hpp"
#include "terracut/jobs/recording.hpp"

namespace terracut {

/// Gives each frame its rig: from the options, or else from what lies in the recording.
class RigFinder {
 public:
  /// `folder` is empty for a recording that has none. Throws InputError for a calibration that cannot be read.
  RigFinder(const Path& folder, const RecordingOptions& options, KittiPair pair);

  bool has_lens() const { return options_.intrinsics || shared_ || !of_frame_.empty(); }
  bool has_baseline() const {
    return options_.baseline_m || (shared_ && shared_->baseline_m > 0) || !of_frame_.empty();
  }
  std::optional<Rig> rig_for(const std::string& frame) const;
  std::vector<Path> files() const { return files_; }

 private:
  RecordingOptions options_;
  KittiPair pair_;
  std::vector<Path> files_;
  std::optional<Rig> shared_;
  std::map<std::string, Path> of_frame_;
};

/// The one or two files in a folder that hold its calibration, or none.
std::vector<Path> find_calibration(const Path& folder);

/// The folder called `name` in any letter case, or empty.
Path find_folder(const Path& parent, std::string_view name);

}  // namespace terracut
