#include "student/ground_samples.hpp"

namespace terracut {
namespace {

constexpr std::size_t kDrawnPerClass = 600;
/// As rise over distance. A road that climbs may come up to here.
constexpr float kWellAboveHorizon = 0.04F;

/// What is high up is seldom confused with ground, and what is close by looks least like the distance.
float chance_at(float descent) {
  constexpr float kFarDescent = 0.13F;
  if (descent < 0) return descent > -0.1F ? 0.3F : 0.06F;
  return descent < kFarDescent ? 1 : kFarDescent * kFarDescent / (descent * descent);
}

}  // namespace

ScaledView::ScaledView(const View& view, const GroundFix& ground, int shrink, const SegmenterOptions& options)
    : features(view.image, ground, shrink, options.uses(Part::kPosition)), truth(features.size(), kNoLabel) {
  if (view.truth.empty()) return;
  const cv::Size whole = view.image.coarse.size();
  for (int y = 0; y < truth.rows; ++y) {
    const Label* row = &view.truth[std::min(y * shrink + shrink / 2, whole.height - 1) * whole.width];
    for (int x = 0; x < truth.cols; ++x) truth(y, x) = row[std::min(x * shrink + shrink / 2, whole.width - 1)];
  }
}

Label ScaledView::lesson_at(cv::Point node, bool above_horizon) const {
  return truth(node) == kNoLabel && above_horizon && features.descent(node) < -kWellAboveHorizon ? kObstacleLabel
                                                                                                 : truth(node);
}

Example ScaledView::as_example() const {
  const cv::Rect nodes = features.below_the_sky();
  return {features.scene_of(nodes), {truth[nodes.y], truth[nodes.y] + nodes.area()}};
}

void ScaledView::draw_nodes(bool above_horizon, Random& random, Example& drawn) const {
  std::array<std::vector<cv::Point>, 2> candidates;
  for (int y = 0; y < truth.rows; ++y) {
    for (int x = 0; x < truth.cols; ++x) {
      const Label label = lesson_at({x, y}, above_horizon);

      if (label != kNoLabel && random.uniform() < chance_at(features.descent({x, y})))
        candidates[label].emplace_back(x, y);
    }
  }
  Features& nodes = drawn.scene.nodes;
  for (const Label label : {kGroundLabel, kObstacleLabel}) {
    for (std::size_t left = std::min(kDrawnPerClass, 2 * candidates[label].size()); left > 0; --left) {
      nodes.values.resize(nodes.values.size() + nodes.dimension);
      features.describe(candidates[label][random.below(candidates[label].size())], nodes.row(drawn.truth.size()));
      drawn.truth.push_back(label);
    }
  }
}

}  // namespace terracut
