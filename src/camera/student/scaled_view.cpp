#include "student/scaled_view.hpp"

namespace terracut {
namespace {

constexpr std::size_t kDrawnPerClass = 600;
/// As rise over distance. A road that climbs may come up to here.
constexpr float kWellAboveHorizon = 0.04F;

/// How likely a node is to be learned from. What is high up is seldom confused with ground, and what is close by looks
/// least like the distance.
float chance_at(float descent) {
  constexpr float kFarDescent = 0.13F;
  constexpr float kHighUp = -0.1F;
  constexpr float kChanceAboveHorizon = 0.3F;
  constexpr float kChanceHighUp = 0.06F;
  if (descent < 0) return descent > kHighUp ? kChanceAboveHorizon : kChanceHighUp;
  return descent < kFarDescent ? 1 : kFarDescent * kFarDescent / (descent * descent);
}

}  // namespace

ScaledView::ScaledView(const View& view, const GroundFix& ground, Scale scale)
    : appearance_(scale == Scale::kAsSeen ? *view.appearance : *view.appearance_from_afar),
      from_afar_(view.appearance_from_afar.get()),
      shrink_(static_cast<int>(scale)),
      whole_size_(view.image.coarse.size()),
      plane_(ground.resized(appearance_.texture->size() * 2)),
      users_(view.image.features),
      truth_(appearance_.texture->size(), kNoLabel) {
  for (int y = 0; y < truth_.rows && !view.truth.empty(); ++y) {
    for (int x = 0; x < truth_.cols; ++x) {
      const cv::Point whole = whole_node({x, y});
      truth_(y, x) = view.truth[whole.y * whole_size_.width + whole.x];
    }
  }
}

cv::Point ScaledView::whole_node(cv::Point node) const {
  const cv::Point middle = node * shrink_ + cv::Point(shrink_ / 2, shrink_ / 2);
  return {std::min(middle.x, whole_size_.width - 1), std::min(middle.y, whole_size_.height - 1)};
}

cv::Vec3f ScaledView::ray(cv::Point node) const {
  return plane_.ray(2 * static_cast<float>(node.x) + 0.5F, 2 * static_cast<float>(node.y) + 0.5F);
}

bool ScaledView::in_the_sky(cv::Point node) const { return ray(node - cv::Point(0, 1))[2] > 0; }

cv::Rect ScaledView::below_the_sky() const {
  int row = 0;
  while (row + 1 < size().height && in_the_sky({0, row}) && in_the_sky({size().width - 1, row})) ++row;
  return {0, row, size().width, size().height - row};
}

Label ScaledView::truth_or_sky(cv::Point node) const {
  return truth_(node) == kNoLabel && descent(node) < -kWellAboveHorizon ? kObstacleLabel : truth_(node);
}

void ScaledView::describe(cv::Point node, float* out) const {
  out = node.y < appearance_.rows.end ? appearance_.describe(node, ray(node), out)
                                      : from_afar_->describe({node.x / 2, node.y / 2}, ray(node), out);
  if (users_.empty()) return;
  const cv::Point whole = whole_node(node);
  std::copy_n(users_.ptr<float>(whole.y, whole.x), users_.channels(), out);
}

Example ScaledView::as_example() const {
  const cv::Rect nodes = below_the_sky();
  return {
      appearance_.texture->scene_of(nodes, dimension(), [this](cv::Point node, float* out) { describe(node, out); }),
      {truth_[nodes.y], truth_[nodes.y] + nodes.area()}};
}

void ScaledView::draw_nodes(Random& random, Example& drawn) const {
  std::array<std::vector<cv::Point>, 2> candidates;
  for (int y = appearance_.rows.start; y < appearance_.rows.end; ++y) {
    for (int x = 0; x < truth_.cols; ++x) {
      const Label label = truth_or_sky({x, y});
      if (label != kNoLabel && random.uniform() < chance_at(descent({x, y}))) candidates[label].emplace_back(x, y);
    }
  }
  Features& nodes = drawn.scene.nodes;
  for (const Label label : {kGroundLabel, kObstacleLabel}) {
    for (std::size_t left = std::min(kDrawnPerClass, 2 * candidates[label].size()); left > 0; --left) {
      nodes.values.resize(nodes.values.size() + nodes.dimension);
      describe(candidates[label][random.below(candidates[label].size())], nodes.row(drawn.truth.size()));
      drawn.truth.push_back(label);
    }
  }
}

}  // namespace terracut
