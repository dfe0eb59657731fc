#pragma once

/// From a cloud to what a model takes.

#include "ground/levels.hpp"
#include "neighbourhood/nodes.hpp"
#include "terracut/cloud/model.hpp"

namespace terracut {

/// What is settled for a whole cloud, so that its tiles are all treated alike.
struct Preparation {
  /// Empty unless the model builds on the ground.
  Levels levels;
  /// For each of the model's attributes: what brings it to the scale of training, or NaN if the cloud lacks it.
  std::vector<float> gains;
  std::vector<std::string> notes;

  /// These throw InputError if the cloud lacks what the model needs.
  static Preparation of(const Cloud& cloud, const CloudModel& model, const Progress& progress);
  static Preparation of(TiledCloud& cloud, const CloudModel& model, const Progress& progress);
};

/// The cloud must outlive the result.
Scan scan_of(const Cloud& cloud, const CloudModel& model, const Preparation& preparation);
/// The same for a tile, whose voxels of every size fall where they would if laid out from `corner`.
Scan scan_of(const Tile& tile, const CloudModel& model, std::span<const float> gains, const Levels& levels,
             const Position& corner);

/// How the scan's point spacing lies far from the model's, or empty.
std::string spacing_warning(const Scan& scan, const CloudModel& model);

}  // namespace terracut
