#pragma once

#include <memory>

#include "terracut/cut/problem.hpp"

namespace terracut {

/// Exact minimum cuts on any graph. It reuses its memory between calls. One object serves one thread.
class GraphCut {
 public:
  GraphCut();
  ~GraphCut();
  GraphCut(GraphCut&&) noexcept;
  GraphCut& operator=(GraphCut&&) noexcept;

  /// The result lasts until the next call. Throws ArgumentError for unknown nodes or capacities out of range.
  const Sides& solve(const GraphProblem& problem);

 private:
  struct Memory;
  std::unique_ptr<Memory> memory_;
};

/// Exact but for the rounding of sums. Throws as GraphCut does.
Sides cut_in_doubles(const DoubleGraphProblem& problem);

}  // namespace terracut
