// train_classes MODEL SURVEY...: trains the built-in classes on the surveys, and on made-up landscapes.

#include <iostream>

#include "terracut/cloud/training.hpp"
#include "terracut/io/model_file.hpp"
#include "training_scenes.hpp"

namespace terracut {
namespace {

/// Leaves four classes. Vegetation is one, since its bands are set by height afterwards.
LabelledCloud with_built_in_classes(Landscape landscape) {
  /// Where a producer has no class for vegetation, all that is this tall and no building is nearly always a tree.
  constexpr float kTreeM = 3.5F;
  constexpr float kOnGroundM = 0.15F;
  std::vector<Code>& codes = landscape.scan.codes;
  const bool names_trees = std::ranges::count(codes, asprs::kHighVegetation) > 0;
  const bool names_shrubs = std::ranges::count(codes, asprs::kMediumVegetation) > 0;
  for (std::size_t at = 0; at < codes.size(); ++at) {
    Code& code = codes[at];
    const float height = landscape.heights_m[at];
    if (code == asprs::kLowVegetation || code == asprs::kMediumVegetation) code = asprs::kHighVegetation;
    if (code == asprs::kUnclassified && (!names_shrubs || height < kOnGroundM))
      code = !names_trees && height > kTreeM ? asprs::kHighVegetation : kNoCode;
    if (code == asprs::kBridge) code = asprs::kUnclassified;
    if (code < asprs::kUnclassified || code > asprs::kBuilding) code = kNoCode;
  }
  return std::move(landscape.scan);
}

CloudModel train_classes(std::span<char*> paths) {
  constexpr std::size_t kLandscapes = 130;
  constexpr float kPulsesEach = 8'000;
  /// Only a survey with all classes shows where shrubs end and vehicles begin, so it counts several times.
  constexpr std::size_t kCompleteRepeats = 6;
  std::vector<LabelledCloud> clouds;
  for (const char* path : paths) {
    const Landscape survey = read_survey(path);
    Random random(1, clouds.size());
    const bool complete = std::ranges::count(survey.scan.codes, asprs::kMediumVegetation) > 0;
    clouds.insert(clouds.end(), complete ? kCompleteRepeats : 1, with_built_in_classes(survey));
    clouds.push_back(with_built_in_classes(varied(survey, random)));
  }
  for (std::size_t at = 0; at < kLandscapes; ++at) {
    Random random(0, at);
    clouds.push_back(with_built_in_classes(any_landscape(kPulsesEach, random)));
  }
  CloudModel model = train_cloud_model(clouds, {.slack_penalty = 3e4, .voxel_size = 0.4}).model;
  model.label_field.clear();
  model.spacing = 0;
  model.ground = {
      .codes = {asprs::kGround}, .exact = true, .low_noise = asprs::kLowNoise, .high_noise = asprs::kHighNoise};
  return model;
}

}  // namespace
}  // namespace terracut

int main(int count, char** arguments) try {
  terracut::require(count > 2, "usage: train_classes MODEL SURVEY...");
  terracut::write_model(arguments[1], terracut::train_classes({arguments + 2, arguments + count}));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
