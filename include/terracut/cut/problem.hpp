#pragma once

/// Minimum s-t cut problems, in the form that both solvers take.
///
/// A node's two terminal arcs are given as one signed excess: its capacity from the source minus its capacity to the
/// sink. A cut then costs the positive excess that it leaves on the sink side, the negative excess that it leaves on
/// the source side, and the arcs that lead from the source side to the sink side.
///
/// Of all minimum cuts the solvers return the one with the smallest source side. It is unique, so results do not
/// depend on the processor or on how the flow was found.

#include <cstddef>
#include <cstdint>
#include <vector>

namespace terracut {

using Capacity = std::int32_t;

/// No capacity or excess may be larger in size. It keeps every sum on a grid within 32 bits.
inline constexpr Capacity kMaxCapacity = 1 << 27;
/// On a general graph.
inline constexpr std::int64_t kMaxExcess = std::int64_t{1} << 40;
inline constexpr std::size_t kMaxCutNodes = 1 << 28;

/// A 4-connected grid. Every array has width * height entries, row by row.
struct GridProblem {
  int width = 0;
  int height = 0;
  std::vector<Capacity> excess;
  /// The arc from each node to that neighbour. Arcs that would leave the grid count for nothing.
  std::vector<Capacity> right, left, down, up;
  /// Empty, or 0 for each node that takes no part. Such a node has no arcs and ends on the sink side.
  std::vector<std::uint8_t> present;

  /// Sizes all arrays but `present`, and fills them with 0.
  void reset(int new_width, int new_height);
};

struct GraphProblem {
  struct Edge {
    std::int32_t from;
    std::int32_t to;
    Capacity forward;
    Capacity backward;
  };
  /// 64 bits, since a node may have any number of edges.
  std::vector<std::int64_t> excess;
  std::vector<Edge> edges;
};

/// The same in doubles, for capacities whose sizes lie too far apart for whole numbers.
struct DoubleGraphProblem {
  struct Edge {
    std::int32_t from;
    std::int32_t to;
    double forward;
    double backward;
  };
  std::vector<double> excess;
  std::vector<Edge> edges;
};

/// 1 for each node on the source side, 0 for the others.
using Sides = std::vector<std::uint8_t>;

/// The cost of any cut, minimal or not.
std::int64_t cut_cost(const GraphProblem& problem, const Sides& sides);
GraphProblem as_graph(const GridProblem& grid);

}  // namespace terracut
