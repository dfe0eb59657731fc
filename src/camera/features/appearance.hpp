#pragma once

#include <memory>

#include "features/texture.hpp"
#include "terracut/base/random.hpp"
#include "terracut/camera/sensor/working_image.hpp"

namespace terracut {

/// One group of features, over all nodes of one image.
class FeatureMap {
 public:
  virtual ~FeatureMap() = default;
  /// Writes a node's features, and returns their end. `ray` is its direction, with x forward, y left and z up.
  virtual float* describe(cv::Point node, const cv::Vec3f& ray, float* out) const = 0;
};

/// What an image looks like, in the groups of features that a model names.
struct Appearance {
  /// The published features, which are indicators.
  Scene colour_bins;
  /// Our own, which are dense. The texture also gives the edges their features.
  std::shared_ptr<const TexturePyramid> texture;
  std::vector<std::shared_ptr<const FeatureMap>> maps;
  int dimension = 0;
  /// Costly features leave out the nodes above and below these rows.
  cv::Range rows;

  float* describe(cv::Point node, const cv::Vec3f& ray, float* out) const {
    for (const auto& map : maps) out = map->describe(node, ray, out);
    return out;
  }
};

/// A named part of a model's features. A group never changes once it is released, so that old models keep their
/// meaning.
struct FeatureGroup {
  std::string_view name;
  int dimension = 0;
  int texture_levels = 0;  ///< How many it needs in the Appearance.
  void (*add_to)(const WorkingImage&, Appearance&) = nullptr;
  /// Changes one node's features as another place, light or distance might. Null leaves them alone.
  void (*vary)(float* features, bool obstacle, Random&) = nullptr;
  /// The side, in nodes, of the cell that a feature describes. Null stands for the node itself.
  int (*cell_nodes)(int feature) = nullptr;
};

extern const FeatureGroup kColourBinGroup, kSidewaysGroup, kTextureGroup, kSurroundingsGroup, kPretrainedGroup;
/// The first stages of MobileNetV3-Large, at strides 4, 8 and 16.
inline constexpr const char* kPretrainedName = "mobilenet";

/// The stage that turns an image into features. Any number of threads may use it at once.
class FeatureSet {
 public:
  /// Throws ArgumentError for a group that this release lacks, and MissingLibrary for one that this build does.
  explicit FeatureSet(std::span<const std::string> names);

  int dimension() const;
  Appearance appearance_of(const WorkingImage& image, cv::Range rows = cv::Range::all()) const;
  bool is_pretrained() const;
  void vary(float* features, bool obstacle, Random& random) const;
  /// Moves the features that describe a node's surroundings a share of the way to another node's.
  void blend_surroundings(float* features, const float* other, float share) const;
  /// The same for its colours and contrasts.
  void blend_texture(float* features, const float* other, float share) const;

 private:
  std::vector<const FeatureGroup*> groups_;
  /// For each feature, from 0 if it describes the node itself to 1 if it describes what lies around it.
  std::vector<float> breadths_;
};

}  // namespace terracut
