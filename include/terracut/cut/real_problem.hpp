#pragma once

/// Cuts with real capacities, which are scaled by a power of two and rounded to the whole numbers that the solvers
/// take.
///
/// The largest arc keeps 24 bits, so whole numbers up to 2^24 are exact. A terminal capacity may be far larger at no
/// cost in precision: once it outweighs all of its node's arcs, its size does not matter.

#include <functional>
#include <span>

#include "terracut/cut/problem.hpp"

namespace terracut {

/// Fills in one row of a table.
using RealRows = std::function<void(std::size_t row, std::span<double> values)>;

struct RealGrid {
  std::size_t width, height;
  RealRows source, sink;
  RealRows right, left;  ///< Between each node and the next in its row, so one fewer in each.
  RealRows down, up;     ///< Between each row and the next.
};

/// Each table is one row.
struct RealGraph {
  std::size_t nodes;
  std::span<const int> ends;  ///< Two for each edge.
  RealRows source, sink;
  RealRows forward, backward;
};

/// These throw ArgumentError for a capacity that is not a number, or is beyond 1e300, and for a negative arc.
/// Terminal capacities may be negative, since only their difference counts.
/// They round the problem and cut it. Where a few arcs are so large that rounding would erase the rest, as when they
/// stand for hard constraints, they cut in doubles instead, which takes several times as long.
Sides minimum_cut(const RealGrid& grid);
Sides minimum_cut(const RealGraph& graph);

/// The rounding alone, whatever it erases.
void round_problem(const RealGrid& grid, GridProblem& problem);
GraphProblem round_problem(const RealGraph& graph);

}  // namespace terracut
