#pragma once

#include <memory>

#include "terracut/cut/problem.hpp"

namespace terracut {

/// Exact minimum cuts on 4-connected grids. Keep one for a stream of frames: it reuses its memory.
///
/// On images most flow is local. Vectorised sweeps along rows and columns cancel the bulk of it, and a search for
/// augmenting paths finishes the rest. One object serves one thread.
class GridCut {
 public:
  GridCut();
  ~GridCut();
  GridCut(GridCut&&) noexcept;
  GridCut& operator=(GridCut&&) noexcept;

  /// The result lasts until the next call. Throws ArgumentError for wrong sizes or capacities out of range.
  const Sides& solve(const GridProblem& problem);

 private:
  struct Memory;
  std::unique_ptr<Memory> memory_;
};

}  // namespace terracut
