#include "filter/cascade.hpp"

#include <tbb/parallel_for.h>

#include <numeric>

#include "terracut/network/inference.hpp"

namespace terracut {
namespace {

/// The first stage measures against the lowest candidate in each cell of this size.
constexpr int kFirstGroundCellM = 4;
constexpr std::array kPlaneCellsM = {2, 4, 8};
/// A candidate whose margin falls below this is not judged again. Margins are kept within it.
constexpr float kSureMargin = 2;

constexpr int kLengthBins = 3;
constexpr int kRiseBins = 5;

}  // namespace

std::vector<float> margins_of(const GroundModel::Stage& stage, Features features) {
  stage.standardiser.apply(features);
  std::vector<float> scores;
  stage.network.score_nodes(features, scores);
  std::vector<float> margins(features.rows());
  for (std::size_t row = 0; row < margins.size(); ++row) margins[row] = scores[2 * row + 1] - scores[2 * row];
  return margins;
}

Cascade::Cascade(const Grid<PointColumn>& columns, const Progress& progress)
    : columns_(columns),
      candidates_(Candidates::of(columns)),
      relief_(Relief::of(columns, candidates_, progress)),
      open_(candidates_.size()),
      margins_(candidates_.size()) {
  std::iota(open_.begin(), open_.end(), 0);
  for (const int low : lowest_candidates(columns, candidates_, kFirstGroundCellM).values) {
    if (low >= 0) margins_[low] = 1;
  }
  take_ground();
}

void Cascade::take_ground() {
  ground_.emplace(candidates_, margins_);
  planes_.clear();
  pooled_margins_.clear();
}

/// Ground is one surface, so a patch that stands above it on all sides is a roof or a crown.
void Cascade::drop_floating() {
  constexpr Smoothness kWalkable{0.5F, 0.5F};
  const Patches patches(candidates_, ground_.value().edges(), kWalkable, std::nullopt);
  bool dropped = false;
  for (const Support::Vertex& vertex : ground_.value().vertices()) {
    if (!patches.is_floating(vertex.candidate)) continue;
    margins_[vertex.candidate] = -kSureMargin;
    dropped = true;
  }
  if (dropped) take_ground();
}

Features Cascade::describe(std::span<const int> chosen) const {
  const std::size_t dimension = relief_.features.dimension + 1 + Support::kFeatures +
                                planes_.size() * WidePlanes::kFeatures + pooled_margins_.size() +
                                (outlook_ ? Outlook::kFeatures : 0);
  Features features = Features::dense(chosen.size(), static_cast<int>(dimension));
  for (std::size_t row = 0; row < chosen.size(); ++row) {
    const int at = chosen[row];
    float* out = std::copy_n(relief_.features.row(at), relief_.features.dimension, features.row(row));
    *out++ = margins_[at];
    out = ground_.value().describe(candidates_.points[at], out);
    if (outlook_) out = outlook_->describe(candidates_.points[at], out);
    for (const WidePlanes& planes : planes_) out = planes.describe(candidates_.points[at], margins_[at] > 0, out);
    for (const std::vector<float>& pooled : pooled_margins_) *out++ = pooled[at];
  }
  return features;
}

Scene Cascade::join_open() const {
  std::vector<TerrainPoint> points;
  points.reserve(open_.size());
  for (const int at : open_) points.push_back(candidates_.points[at]);
  const auto graph = std::make_shared<Graph>(points.size(), Triangulation(points).edges());
  Scene scene{.graph = graph, .edges = Features::indicators(graph->edges().size(), kLengthBins * kRiseBins, 1)};
  std::ranges::transform(graph->edges(), scene.edges.positions.begin(), [&](const Graph::Edge& edge) {
    const float squared = squared_distance(points[edge.from], points[edge.to]);
    const float rise = std::abs(points[edge.from].z - points[edge.to].z);
    const int length_bin = (squared > 2.5F) + (squared > 16);
    const int rise_bin = (rise > 0.05F) + (rise > 0.15F) + (rise > 0.4F) + (rise > 1);
    return static_cast<std::uint16_t>(length_bin * kRiseBins + rise_bin);
  });
  return scene;
}

void Cascade::advance(const GroundModel::Stage& stage, const Progress& progress) {
  constexpr std::size_t kBlock = 256;
  std::vector<float> margins(open_.size());
  tbb::parallel_for(std::size_t{0}, open_.size(), kBlock, [&](std::size_t first) {
    progress.check();
    const auto block = std::span(open_).subspan(first, std::min(kBlock, open_.size() - first));
    std::ranges::copy(margins_of(stage, describe(block)), &margins[first]);
  });
  if (stage.network.shape.edge_features > 0 && !open_.empty()) {
    constexpr float kOverruledMargin = 0.01F;
    const Scene scene = join_open();
    Potentials potentials{.classes = 2};
    for (const float margin : margins) potentials.scores.insert(potentials.scores.end(), {0, margin});
    stage.network.reward_edges(scene.edges, potentials.rewards);
    const Labels labels = Inference().best_labels(*scene.graph, potentials, progress);
    for (std::size_t row = 0; row < margins.size(); ++row)
      margins[row] = labels[row] == 1 ? std::max(margins[row], kOverruledMargin) : std::min(margins[row], 0.0F);
  }
  for (std::size_t row = 0; row < margins.size(); ++row)
    margins_[open_[row]] = std::clamp(margins[row], -kSureMargin, kSureMargin);
  std::erase_if(open_, [&](int at) { return margins_[at] <= -kSureMargin; });

  take_ground();
  if (stage.network.shape.edge_features > 0) return drop_floating();
  outlook_.emplace(columns_, ground_.value().surface().points());
  for (const int side : kPlaneCellsM) planes_.emplace_back(columns_, ground_.value(), side);
  for (const Patches& patches : relief_.patches) pooled_margins_.push_back(patches.pool(margins_));
}

}  // namespace terracut
