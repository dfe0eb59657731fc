#pragma once

#include <span>

#include "terracut/base/progress.hpp"
#include "terracut/cloud/model.hpp"
#include "terracut/learn/confusion.hpp"

namespace terracut {

enum class Solver {
  kSubgradient,
  kQp,  ///< The compact quadratic program, for small scenes.
};

struct TrainingOptions {
  Preset preset = Preset::kDefault;
  /// These two are for the published model and its baseline.
  Kernel kernel = Kernel::kLinear;
  Solver solver = Solver::kSubgradient;
  /// C, in the objective of learn/learner.hpp. Each preset has a default.
  std::optional<double> slack_penalty;
  /// Attributes not to learn from, although the clouds have them.
  std::vector<std::string> ignored;
  std::uint64_t seed = 0;
  /// The points in a cube of this size are one node. By default it follows the data.
  std::optional<double> voxel_size;

  void validate() const;
};

struct TrainedCloudModel {
  CloudModel model;
  /// About a fifth of the data is held out at first, and scored here by class index. Training then goes on with all.
  /// It is empty if the labels are only a few patches, since a part of a patch is no test.
  Confusion held_out;
  bool held_out_files = false;  ///< Otherwise it was spatial blocks.
  /// For each cloud: how its point spacing lies far from the others', or empty.
  std::vector<std::string> warnings;
};

/// Learns the classes in `clouds`. Scales come from the data, and an attribute is used if every cloud has it.
/// Throws InputError if there are no labels, or only one class.
TrainedCloudModel train_cloud_model(std::span<const LabelledCloud> clouds, const TrainingOptions& options = {},
                                    const Progress& progress = {});

}  // namespace terracut
