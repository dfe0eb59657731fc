#pragma once

#include <algorithm>
#include <optional>

#include "terracut/base/preset.hpp"
#include "terracut/cloud/asprs.hpp"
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
/// The cloud is levelled on the ground filter's surface, less its noise, and each point has the filter's verdict.
inline constexpr const char* kGround = "ground";
/// Intensity is brought to the scale of training, and a standard attribute may be missing.
inline constexpr const char* kAnySensor = "any-sensor";
}  // namespace cloud_features

/// How a model that builds on the ground filter is held to it.
struct GroundRules {
  /// The classes that are ground. The lowest ground point of each square metre gets one, and no point does that is
  /// more than this above the surface, unless the filter takes it for ground.
  std::vector<Code> codes;
  float most_height_m = 0;
  /// If set, the filter alone says which points are ground.
  bool exact = false;
  /// What noise is labelled as.
  Code low_noise = kNoCode;
  Code high_noise = kNoCode;
  /// If set, high vegetation stands for all vegetation, and is split by height. It is not saved.
  std::optional<asprs::VegetationBands> vegetation;
};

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
  /// The usual distance between neighbouring points in training, or 0 if it saw all kinds.
  double spacing = 0;
  std::vector<AttributeRange> attributes;

  Features spin_basis;  ///< The principal components of spin images, for the published features.
  Standardiser standardiser;
  std::optional<KernelMap> kernel;
  Network network;
  GroundRules ground;

  bool uses(std::string_view group) const { return std::ranges::count(feature_groups, group) > 0; }
};

}  // namespace terracut
