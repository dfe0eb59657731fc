#include "features/scan.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// `means` has one for each of the model's attributes, and NaN for one that was not measured.
Preparation for_attributes(std::span<const double> means, const CloudModel& model) {
  /// Scenes differ by less than this in their mean intensity, and sensors by far more.
  constexpr double kOtherSensorRatio = 2;
  const bool adapts = model.uses(cloud_features::kAnySensor);
  Preparation preparation;
  for (std::size_t at = 0; at < means.size(); ++at) {
    const std::string& name = model.attributes[at].name;
    const double ratio = model.attributes[at].mean / means[at];
    const bool rescaled = adapts && name == "intensity" && ratio > 0 && std::max(ratio, 1 / ratio) > kOtherSensorRatio;
    preparation.gains.push_back(std::isnan(means[at]) ? NAN : rescaled ? static_cast<float>(ratio) : 1);
    if (!std::isnan(means[at])) continue;
    if (std::ranges::count(kAttributeNames, name) == 0)
      throw InputError("the model needs {}, which this cloud lacks", name);
    if (!adapts)
      throw InputError("the model needs {0}, which this cloud lacks or has all zero: train with --ignore {0}", name);
    preparation.notes.push_back(
        fmt::format("it has no {}, which the model was trained with, so its labels may be a little worse", name));
  }
  return preparation;
}

}  // namespace

Preparation Preparation::of(const Cloud& cloud, const CloudModel& model, const Progress& progress) {
  cloud.validate();
  if (cloud.positions.empty()) throw InputError("the cloud is empty");
  if (bounds_of(cloud).empty()) throw InputError("the cloud has no usable points");
  std::vector<double> means;
  for (const AttributeRange& range : model.attributes) {
    AttributeSum sum;
    sum.add(cloud, range.name);
    means.push_back(sum.mean());
  }
  Preparation preparation = for_attributes(means, model);
  if (model.uses(cloud_features::kGround)) preparation.levels = Levels::of(cloud, progress);
  return preparation;
}

Preparation Preparation::of(TiledCloud& cloud, const CloudModel& model, const Progress& progress) {
  Preparation preparation = for_attributes(cloud.attribute_means(), model);
  if (model.uses(cloud_features::kGround)) preparation.levels = Levels::of(cloud, progress);
  return preparation;
}

}  // namespace terracut
