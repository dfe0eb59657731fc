#include "ground/ground_rules.hpp"

#include <cmath>

namespace terracut {

void apply_ground_rules(const CloudModel& model, const Levels& levels, const ScanNetwork& network,
                        Classification& result) {
  /// Where the network and the filter disagree, neither is to be trusted much.
  constexpr float kOverruledConfidence = 0.5F;
  const GroundRules& rules = model.ground;
  const auto is_ground = [&](Code code) { return std::ranges::count(rules.codes, code) > 0; };
  for (std::size_t point = 0; point < levels.kinds.size(); ++point) {
    const PointKind kind = levels.kinds[point];
    if (levels.is_noise(point)) result.codes[point] = kind == PointKind::kLowNoise ? rules.low_noise : rules.high_noise;
    const int node = network.node_of_point[point];
    if (node < 0) continue;
    const float height = levels.heights_m[point];
    const bool must = kind == PointKind::kGround && (rules.exact || height == 0);
    const bool may = kind == PointKind::kGround || (!rules.exact && height <= rules.most_height_m);
    if (is_ground(result.codes[point]) ? may : !must) continue;
    float best = kForbiddenScore;
    for (std::size_t label = 0; label < model.codes.size(); ++label) {
      const float score = network.potentials.scores[node * model.codes.size() + label];
      if (is_ground(model.codes[label]) != must || score <= best) continue;
      best = score;
      result.codes[point] = model.codes[label];
      result.confidence[point] = kOverruledConfidence;
    }
  }
  for (std::size_t point = 0; rules.vegetation && point < levels.kinds.size(); ++point) {
    if (result.codes[point] == asprs::kHighVegetation)
      result.codes[point] = rules.vegetation->code_at(levels.heights_m[point]);
  }
}

}  // namespace terracut
