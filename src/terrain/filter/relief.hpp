#pragma once

#include "filter/patches.hpp"

namespace terracut {

/// What geometry alone says of each candidate, before any is taken for ground.
struct Relief {
  Features features;
  std::vector<Patches> patches;

  static Relief of(const Grid<PointColumn>& columns, const Candidates& candidates, const Progress& progress);
};

/// The lowest candidate that is not lone in each cell of `side_m`, or -1.
Grid<int> lowest_candidates(const Grid<PointColumn>& columns, const Candidates& candidates, int side_m);

}  // namespace terracut
