#pragma once

#include <algorithm>

#include "terracut/base/preset.hpp"
#include "terracut/camera/sensor/frame.hpp"
#include "terracut/camera/teacher/footing.hpp"
#include "terracut/learn/histogram.hpp"
#include "terracut/learn/learner.hpp"
#include "terracut/learn/replay.hpp"

namespace terracut {

/// What the default self-taught model remembers of earlier frames.
struct GroundMemory {
  Replay replay;
  std::vector<float> thumbnail;  ///< Of the last frame that went into it.
  Histogram colours;             ///< Of all that it was taught, to tell what is new.
};

/// The names of the groups of features that a camera model may use. They are part of the file format.
namespace camera_features {
inline constexpr const char* kColourBins = "colour_bins";  ///< The published features.
inline constexpr const char* kSideways = "sideways";       ///< How far to the side a node would be if it were ground.
inline constexpr const char* kTexture = "texture";         ///< Colour and contrast at five scales.
inline constexpr const char* kSurroundings = "surroundings";  ///< The place in the image, and texture all around.
}  // namespace camera_features

/// All that a Segmenter knows. Each preset fills the members that it needs.
struct CameraModel {
  Preset preset = Preset::kDefault;
  /// In the order that the network takes them, before the user's own. For a new model, empty takes the preset's.
  std::vector<std::string> feature_groups;
  /// The mask value of each class.
  std::vector<std::uint8_t> codes = {kGround, kObstacle};
  /// Whether range taught it, and can go on doing so. Otherwise it was trained on a user's labels.
  bool self_taught = true;
  std::uint64_t seed = 0;
  std::uint64_t frames = 0;
  /// How many nodes of each class it has learned from. Empty until it has learned.
  std::vector<std::uint64_t> taught;
  /// Where the ground was last seen.
  std::optional<GroundFix> ground;
  std::optional<CameraSeat> seat;
  /// The farthest that its depth camera has measured.
  double depth_reach_m = 0;

  /// The scale of the user's own features, if it takes any.
  Standardiser features;
  Histogram histogram;
  LearnerState learner;
  GroundMemory memory;

  /// One that has only ever seen ground would call everything ground, so until this holds it says nothing.
  bool knows_two_classes() const {
    return std::ranges::count_if(taught, [](std::uint64_t count) { return count > 0; }) >= 2;
  }
};

}  // namespace terracut
