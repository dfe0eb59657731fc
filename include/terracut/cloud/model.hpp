#pragma once

#include <optional>

#include "terracut/base/preset.hpp"
#include "terracut/cloud/cloud.hpp"
#include "terracut/network/kernel.hpp"
#include "terracut/network/network.hpp"

namespace terracut {

/// An attribute that a model needs, and the values that it had in training.
struct AttributeRange {
  std::string name;
  float mean = 0;
  float spread = 0;
};

/// The names of the groups of features that a cloud model may use. They are part of the file format.
namespace cloud_features {
inline constexpr const char* kShape = "shape";  ///< Shape, height and attributes at many scales.
inline constexpr const char* kSpin = "spin";    ///< The published features.
}  // namespace cloud_features

struct CloudModel {
  Preset preset = Preset::kDefault;
  /// In the order that the network takes them.
  std::vector<std::string> feature_groups;
  /// The user's code for each class.
  std::vector<Code> codes;
  /// The field that held the training labels.
  std::string label_field;

  /// True if it was trained on closed meshes. Their units and pose then count for nothing: each is scaled to an area
  /// of 1. Otherwise clouds keep their units, and z is up.
  bool objects = false;
  /// The points in one cube of this size are one node. Every other scale is a multiple of it.
  double voxel_size = 0;
  /// The usual distance between neighbouring points in training.
  double spacing = 0;
  std::vector<AttributeRange> attributes;

  Features spin_basis;  ///< The principal components of spin images, for the published features.
  Standardiser standardiser;
  std::optional<KernelMap> kernel;
  Network network;
};

}  // namespace terracut
