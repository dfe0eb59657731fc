#include "student/unseen_places.hpp"

#include <algorithm>

namespace terracut {
namespace {

std::vector<int> rows_labelled(const Labels& truth, Label label) {
  std::vector<int> rows;
  for (int row = 0; row < std::ssize(truth); ++row) {
    if (truth[row] == label) rows.push_back(row);
  }
  return rows;
}

/// Empty if there is none.
std::vector<float> mean_of_ground(const Features& nodes, const Labels& truth) {
  const std::vector<int> ground = rows_labelled(truth, kGroundLabel);
  return ground.empty() ? std::vector<float>() : Standardiser::fit(nodes.select(ground)).mean;
}

}  // namespace

void disguise_obstacles(const FeatureSet& features, Features& nodes, const Labels& truth, Random& random) {
  for (std::size_t row = 0; row < truth.size(); ++row) {
    if (truth[row] != kObstacleLabel) continue;
    const std::size_t other = random.below(truth.size());
    if (truth[other] != kGroundLabel) continue;
    features.blend_surroundings(nodes.row(row), nodes.row(other), random.uniform());
    features.blend_texture(nodes.row(row), nodes.row(other), random.uniform());
  }
}

void add_strangers(const FeatureSet& features, Features& nodes, Labels& truth, Random& random) {
  constexpr int kStrangers = 12;
  // Each lies beyond one ground node by this share of the way from another.
  constexpr float kNearest = 0.7F;
  constexpr float kFarthest = 1.5F;
  const std::vector<int> ground = rows_labelled(truth, kGroundLabel);
  for (int added = 0; added < kStrangers && !ground.empty(); ++added) {
    nodes.values.resize(nodes.values.size() + nodes.dimension);
    float* stranger = nodes.row(truth.size());
    const float* one = nodes.row(ground[random.below(ground.size())]);
    const float* other = nodes.row(ground[random.below(ground.size())]);
    const float beyond = random.uniform(kNearest, kFarthest);
    for (int at = 0; at < nodes.dimension; ++at) stranger[at] = one[at] + beyond * (one[at] - other[at]);
    features.blend_texture(stranger, one, 1);
    truth.push_back(kObstacleLabel);
  }
}

std::vector<float> shift_to_known_ground(const FeatureSet& features, const Replay& memory, const ScaledView& whole,
                                         Random random) {
  Example drawn{{.nodes = Features::dense(0, whole.dimension())}};
  whole.draw_nodes(random, drawn);
  Features remembered;
  Labels truth;
  memory.draw(drawn.truth.size() / 2, random, remembered, truth);
  std::vector<float> shift = mean_of_ground(remembered, truth);
  const std::vector<float> here = mean_of_ground(drawn.scene.nodes, drawn.truth);
  if (shift.size() != here.size()) return {};
  std::ranges::transform(shift, here, shift.begin(), std::minus());
  // Pretrained features also tell what a thing is, and moved all the way they let obstacles pass for ground.
  constexpr float kPretrainedShare = 0.55F;
  std::vector<float> partial = shift;
  for (float& value : partial) value *= kPretrainedShare;
  features.blend_texture(partial.data(), shift.data(), 1);
  return partial;
}

}  // namespace terracut
