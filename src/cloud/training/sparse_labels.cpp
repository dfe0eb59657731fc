#include "terracut/cloud/sparse_labels.hpp"

#include <set>

#include "ground/levels.hpp"
#include "neighbourhood/nodes.hpp"
#include "terracut/base/random.hpp"

namespace terracut {
namespace {

/// A hash of the cube of that size which holds a place.
std::uint64_t cell_of(const Position& position, double size_m) {
  std::uint64_t hash = 0;
  for (const double value : position)
    hash = Random::mix(hash + std::bit_cast<std::uint64_t>(std::floor(value / size_m) + 0.0) + 1);
  return hash;
}

constexpr double kPieceCellM = 8 * Pieces::kToleranceM;

double spacing_of(const Cloud& cloud) {
  Points points;
  for (std::size_t at = 0; at < cloud.positions.size(); ++at) {
    if (cloud.usable(at)) points.push_back(vector_of(cloud.positions[at]));
  }
  return point_spacing(points);
}

}  // namespace

void Pieces::add(const LabelledCloud& piece) {
  for (std::size_t at = 0; at < piece.codes.size(); ++at) {
    if (piece.codes[at] == kNoCode || !piece.cloud.usable(at)) continue;
    const Position& position = piece.cloud.positions[at];
    // It is listed in every cell that its original might lie in.
    std::set<std::uint64_t> cells;
    for (unsigned corner = 0; corner < 8; ++corner) {
      const auto moved = [&](unsigned axis) {
        return position[axis] + ((corner >> axis & 1U) != 0 ? kToleranceM : -kToleranceM);
      };
      cells.insert(cell_of({moved(0), moved(1), moved(2)}, kPieceCellM));
    }
    for (const std::uint64_t cell : cells) by_cell_.emplace(cell, points_.size());
    points_.push_back({position, piece.codes[at]});
  }
}

void Pieces::label(LabelledCloud& part) {
  part.codes.assign(part.cloud.positions.size(), kNoCode);
  for (std::size_t at = 0; at < part.codes.size(); ++at) {
    const Position& position = part.cloud.positions[at];
    std::pair nearest{HUGE_VAL, kNoCode};
    for (auto [entry, end] = by_cell_.equal_range(cell_of(position, kPieceCellM)); entry != end; ++entry) {
      Point& point = points_[entry->second];
      const double gap = (vector_of(point.position) - vector_of(position)).cwiseAbs().maxCoeff();
      if (!(gap <= kToleranceM)) continue;
      point.matched = true;
      nearest = std::min(nearest, {gap, point.code});
    }
    part.codes[at] = nearest.second;
  }
}

std::size_t Pieces::unmatched() const { return std::ranges::count(points_, false, &Point::matched); }

bool is_background(const LabelledCloud& scan, Code code, const Progress& progress) {
  constexpr double kMostCovered = 0.5;
  /// Wide enough to hold a labelled point even where a producer has thinned the ground.
  constexpr double kLeastCellM = 4;
  constexpr double kCellSpacings = 6;
  if (2 * std::ranges::count(scan.codes, code) <= std::ssize(scan.codes)) return false;
  const double cell_m = std::max(kLeastCellM, kCellSpacings * spacing_of(scan.cloud));
  const Levels levels = Levels::of(scan.cloud, progress);
  std::unordered_map<std::uint64_t, std::pair<bool, bool>> cells;
  for (std::size_t at = 0; at < scan.codes.size(); ++at) {
    if (!scan.cloud.usable(at)) continue;
    auto& [has_ground, has_label] =
        cells[cell_of({scan.cloud.positions[at][0], scan.cloud.positions[at][1], 0}, cell_m)];
    has_ground |= levels.kinds[at] == PointKind::kGround;
    has_label |= scan.codes[at] != code && scan.codes[at] != kNoCode;
  }
  double ground = 0;
  double covered = 0;
  for (const auto& [cell, holds] : cells) {
    ground += holds.first ? 1 : 0;
    covered += holds.first && holds.second ? 1 : 0;
  }
  return covered < kMostCovered * ground;
}

bool is_loose_pieces(const LabelledCloud& scan) {
  constexpr std::size_t kMostPoints = 200'000;
  constexpr double kCellSpacings = 12;
  /// In a whole scene, classes meet far more often, and the points fill more of their extent.
  constexpr double kMostMixed = 0.1;
  constexpr double kMostFilled = 0.5;
  if (scan.codes.size() > kMostPoints || !scan.cloud.triangles.empty()) return false;
  const double cell_m = kCellSpacings * spacing_of(scan.cloud);
  std::unordered_map<std::uint64_t, std::set<Code>> cells;
  for (std::size_t at = 0; at < scan.codes.size(); ++at) {
    if (!scan.cloud.usable(at)) continue;
    if (scan.codes[at] == kNoCode) return false;
    cells[cell_of({scan.cloud.positions[at][0], scan.cloud.positions[at][1], 0}, cell_m)].insert(scan.codes[at]);
  }
  const auto mixed =
      static_cast<double>(std::ranges::count_if(cells, [](const auto& cell) { return cell.second.size() > 1; }));
  const auto [low, high] = bounds_of(scan.cloud);
  const auto occupied = static_cast<double>(cells.size());
  return mixed < kMostMixed * occupied &&
         occupied * cell_m * cell_m < kMostFilled * (high[0] - low[0]) * (high[1] - low[1]);
}

}  // namespace terracut
