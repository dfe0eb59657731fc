#include "features/appearance.hpp"

#include <algorithm>

#include "features/mobilenet.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

float breadth_of(const FeatureGroup& group, int feature) {
  // A cell of this size is about half of a distant obstacle, and half of what is around that.
  constexpr int kMiddlingNodes = 4;
  const int nodes = group.cell_nodes != nullptr ? group.cell_nodes(feature) : 1;
  return nodes == kMiddlingNodes ? 0.5F : static_cast<float>(nodes > kMiddlingNodes);
}

}  // namespace

FeatureSet::FeatureSet(std::span<const std::string> names) {
  const std::array known = {&kColourBinGroup, &kSidewaysGroup, &kTextureGroup, &kSurroundingsGroup, &kPretrainedGroup};
  require(names.size() <= known.size(), "the model names a group of features twice");
  for (const std::string& name : names) {
    const auto* group = std::ranges::find(known, name, &FeatureGroup::name);
    require(group != known.end(), "the model uses the features '{}', which this release lacks: update terracut", name);
    groups_.push_back(*group);
    for (int feature = 0; feature < (*group)->dimension; ++feature) breadths_.push_back(breadth_of(**group, feature));
  }
  if (is_pretrained() && !has_mobilenet())
    throw MissingLibrary(
        "the model uses pretrained features, and this build has no weights for them: build it again with XNNPACK, and "
        "with a network connection or TERRACUT_WEIGHTS");
}

bool FeatureSet::is_pretrained() const { return std::ranges::count(groups_, &kPretrainedGroup) > 0; }

int FeatureSet::dimension() const { return static_cast<int>(breadths_.size()); }

Appearance FeatureSet::appearance_of(const WorkingImage& image, cv::Range rows) const {
  Appearance appearance{.dimension = dimension(), .rows = rows & cv::Range(0, image.fine.rows / 2)};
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

void FeatureSet::blend_surroundings(float* features, const float* other, float share) const {
  for (std::size_t at = 0; at < breadths_.size(); ++at)
    features[at] += share * breadths_[at] * (other[at] - features[at]);
}

void FeatureSet::blend_texture(float* features, const float* other, float share) const {
  int first = 0;
  for (const FeatureGroup* group : groups_) {
    for (int at = first; group == &kTextureGroup && at < first + group->dimension; ++at)
      features[at] += share * (other[at] - features[at]);
    first += group->dimension;
  }
}

}  // namespace terracut
