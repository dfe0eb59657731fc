#include "terracut/terrain/ground_filter.hpp"

#include <tbb/parallel_for.h>

#include "filter/point_judge.hpp"

namespace terracut {

struct GroundFilter::State {
  const GroundModel& model;
  Columns columns;
  std::optional<PointJudge> judge;
};

TerrainTile TerrainTile::of(std::span<const TerrainPoint> points) {
  TerrainTile tile{1, 1, [points](const auto& visit) { visit(points); }};
  const auto cells_to = [](float metres) {
    return static_cast<int>(std::min(Triangulation::kExtentM, std::abs(metres))) + 1;
  };
  for (const TerrainPoint& point : points) {
    tile.width_m = std::max(tile.width_m, cells_to(point.x));
    tile.height_m = std::max(tile.height_m, cells_to(point.y));
  }
  return tile;
}

GroundFilter::GroundFilter(const TerrainTile& tile, const Progress& progress, const GroundModel& model)
    : state_(new State{model, Columns::of(tile, progress)}) {
  Cascade cascade(state_->columns.grid, progress);
  for (const GroundModel::Stage& stage : model.cascade) cascade.advance(stage, progress);
  state_->judge.emplace(tile, state_->columns, cascade, progress);
}

GroundFilter::~GroundFilter() = default;

const Triangulation& GroundFilter::surface() const { return state_->judge.value().surface(); }

std::vector<PointKind> GroundFilter::classify(std::span<const TerrainPoint> points) const {
  constexpr std::size_t kBlock = 1024;
  std::vector<PointKind> kinds(points.size());
  tbb::parallel_for(std::size_t{0}, points.size(), kBlock, [&](std::size_t first) {
    Features features = Features::dense(kBlock, PointJudge::kFeatures);
    std::vector<std::size_t> unsettled;
    for (std::size_t at = first; at < std::min(first + kBlock, points.size()); ++at) {
      const auto kind = state_->judge->settle_or_describe(points[at], features.row(unsettled.size()));
      kinds[at] = kind.value_or(PointKind::kOther);
      if (!kind) unsettled.push_back(at);
    }
    features.values.resize(unsettled.size() * PointJudge::kFeatures);
    const std::vector<float> margins = margins_of(state_->model.points, std::move(features));
    for (std::size_t row = 0; row < margins.size(); ++row) {
      if (margins[row] > 0) kinds[unsettled[row]] = PointKind::kGround;
    }
  });
  return kinds;
}

}  // namespace terracut
