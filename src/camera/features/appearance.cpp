#include "features/appearance.hpp"

#include <algorithm>

#include "terracut/base/error.hpp"

namespace terracut {

FeatureSet::FeatureSet(std::span<const std::string> names) {
  const std::array known = {&kColourBinGroup, &kSidewaysGroup, &kTextureGroup, &kSurroundingsGroup};
  require(names.size() <= known.size(), "the model names a group of features twice");
  for (const std::string& name : names) {
    const auto* group = std::ranges::find(known, name, &FeatureGroup::name);
    require(group != known.end(), "the model uses the features '{}', which this release lacks: update terracut", name);
    groups_.push_back(*group);
  }
}

int FeatureSet::dimension() const {
  int sum = 0;
  for (const FeatureGroup* group : groups_) sum += group->dimension;
  return sum;
}

Appearance FeatureSet::appearance_of(const WorkingImage& image) const {
  Appearance appearance{.dimension = dimension()};
  int levels = 0;
  for (const FeatureGroup* group : groups_) levels = std::max(levels, group->texture_levels);
  if (levels > 0) appearance.texture = std::make_shared<TexturePyramid>(image.fine, levels);
  for (const FeatureGroup* group : groups_) group->add_to(image, appearance);
  return appearance;
}

void FeatureSet::vary(float* features, bool obstacle, Random& random) const {
  for (const FeatureGroup* group : groups_) {
    if (group->vary != nullptr) group->vary(features, obstacle, random);
    features += group->dimension;
  }
}

}  // namespace terracut
