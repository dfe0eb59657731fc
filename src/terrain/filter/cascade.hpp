#pragma once

#include <optional>

#include "filter/outlook.hpp"
#include "filter/relief.hpp"
#include "filter/support.hpp"

namespace terracut {

/// For each row, the score of ground less that of anything else. Training asks for a margin of 1.
std::vector<float> margins_of(const GroundModel::Stage& stage, Features features);

/// Judges a tile's candidates, one stage at a time. The columns must outlive it.
class Cascade {
 public:
  Cascade(const Grid<PointColumn>& columns, const Progress& progress);

  /// Judges the open candidates against the ground so far. If the stage has edges, a minimum cut decides.
  void advance(const GroundModel::Stage& stage, const Progress& progress);

  const Candidates& candidates() const { return candidates_; }
  /// For each candidate. It is ground if this is above 0.
  const std::vector<float>& margins() const { return margins_; }
  /// Through the ground so far.
  const Support& ground() const { return ground_.value(); }

  /// The candidates that no stage has ruled out, and what the next stage sees of them.
  const std::vector<int>& open() const { return open_; }
  Features describe(std::span<const int> chosen) const;
  /// The open candidates' graph and edge features.
  Scene join_open() const;

 private:
  void take_ground();
  void drop_floating();

  const Grid<PointColumn>& columns_;
  Candidates candidates_;
  Relief relief_;
  std::vector<int> open_;
  std::vector<float> margins_;
  std::optional<Support> ground_;
  std::optional<Outlook> outlook_;
  std::vector<WidePlanes> planes_;
  std::vector<std::vector<float>> pooled_margins_;
};

}  // namespace terracut
