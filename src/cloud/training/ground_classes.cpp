#include "training/survey.hpp"

namespace terracut {

GroundRules ground_rules_for(std::span<const Source> sources, const CloudModel& model) {
  /// A class is ground if the filter takes this share of it for ground.
  constexpr double kLeastGroundShare = 0.7;
  /// Ground classes may reach as high as this share of their training points does.
  constexpr double kHeightQuantile = 0.995;
  const std::vector<std::size_t> counts = count_classes(sources, model);
  const auto for_each_labelled = [&](auto visit) {
    for (const Source& source : sources) {
      for (std::size_t point = 0; point < source.labels.size(); ++point) {
        if (source.labels[point] != kNoLabel)
          visit(source.labels[point], source.levels.kinds[point], source.levels.heights_m[point]);
      }
    }
  };
  std::vector<double> on_ground(counts.size());
  for_each_labelled(
      [&](Label label, PointKind kind, float) { on_ground[label] += kind == PointKind::kGround ? 1 : 0; });
  const auto is_ground = [&](std::size_t label) {
    return on_ground[label] > kLeastGroundShare * static_cast<double>(counts[label]);
  };

  // Noise gets the commonest class of ground, or of the rest.
  GroundRules rules;
  std::array<std::size_t, 2> most{};
  for (std::size_t label = 0; label < counts.size(); ++label) {
    if (is_ground(label)) rules.codes.push_back(model.codes[label]);
    if (counts[label] <= most[is_ground(label)]) continue;
    most[is_ground(label)] = counts[label];
    (is_ground(label) ? rules.low_noise : rules.high_noise) = model.codes[label];
  }
  if (rules.low_noise == kNoCode) rules.low_noise = rules.high_noise;
  if (rules.high_noise == kNoCode) rules.high_noise = rules.low_noise;

  std::vector<float> heights = {0};
  for_each_labelled([&](Label label, PointKind, float height) {
    if (is_ground(label)) heights.push_back(height);
  });
  const auto quantile =
      heights.begin() + static_cast<std::ptrdiff_t>(kHeightQuantile * static_cast<double>(heights.size()));
  std::ranges::nth_element(heights, quantile);
  rules.most_height_m = *quantile;
  return rules;
}

}  // namespace terracut
