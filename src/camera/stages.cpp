#include "stages.hpp"

#include "features/mobilenet.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

const std::vector<std::string>& settle_feature_groups(CameraModel& model) {
  using namespace camera_features;
  std::vector<std::string>& groups = model.feature_groups;
  const bool published = model.preset != Preset::kDefault;
  if (groups.empty() && published) groups = {kColourBins};
  if (groups.empty() && has_mobilenet()) groups = {model.self_taught ? kTexture : kSurroundings, kPretrainedName};
  if (groups.empty() && model.self_taught) groups = {kSideways, kTexture};
  if (groups.empty()) groups = {kSurroundings};
  require(std::ranges::count(groups, kColourBins) == (published ? std::ssize(groups) : 0),
          "the model's features do not fit its preset");
  return groups;
}

}  // namespace

Stages::Stages(CameraModel& model, const SegmenterOptions& options)
    : teacher(model.preset == Preset::kDefault ? make_surface_teacher(options.robot) : make_plane_teacher()),
      features(settle_feature_groups(model)) {
  require(model.codes.size() >= 2 && std::ranges::count(model.codes, kUnknown) == 0,
          "a model needs at least two classes, with codes from 1");
  require(!model.self_taught || model.codes == CameraModel().codes, "a self-taught model has ground and obstacle only");
  require(model.taught.empty() || model.taught.size() == model.codes.size(),
          "the model's counts do not fit its classes");
  make_student(model, options);
}

void Stages::make_student(CameraModel& model, const SegmenterOptions& options) {
  if (model.preset == Preset::kBaseline) {
    student = make_histogram_student(model);
  } else if (model.preset == Preset::kClassic) {
    student = make_classic_student(model, options.slack_penalty);
  } else {
    student = (model.self_taught ? make_ground_student : make_image_student)(model, features, options.slack_penalty);
  }
}

}  // namespace terracut
