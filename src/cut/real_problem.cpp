#include "terracut/cut/real_problem.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

using Values = std::span<const double>;

/// The exponent that covers the sizes of all that it is shown.
class Range {
 public:
  /// The high halves of doubles order as their sizes do, with NaN above all. Unlike a maximum of doubles, this
  /// vectorises.
  void add(Values values, bool is_arc) {
    std::int32_t highest = highest_;
    std::uint32_t negative = 0;
    for (const double value : values) {
      const auto half = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value + 0.0) >> 32U);
      highest = std::max(highest, static_cast<std::int32_t>(half & 0x7FFFFFFFU));
      negative |= half;
    }
    highest_ = highest;
    require(largest() < 1e300, "a capacity is not a number, or is beyond 1e300");
    require(!is_arc || negative >> 31U == 0, "an edge's capacity is negative");
  }

  double largest() const { return std::bit_cast<double>(static_cast<std::uint64_t>(highest_) << 32U); }
  /// With no arcs, only the sign of each excess matters.
  double scale() const { return largest() < 1e-280 ? 1e300 : std::ldexp(1.0, 23 - std::ilogb(largest())); }

 private:
  std::int32_t highest_ = 0;
};

void round_arcs(Values values, double scale, Capacity* out) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): none is negative.
  std::ranges::transform(values, out, [scale](double value) { return static_cast<Capacity>(value * scale + 0.5); });
}

/// Rounds away from zero, so that a node with the least excess keeps its side.
template <class Whole>
void round_excess(Values source, Values sink, double scale, double limit, Whole* out) {
  Range terminals;
  terminals.add(source, false);
  terminals.add(sink, false);
  for (std::size_t at = 0; at < source.size(); ++at) {
    const double excess = (source[at] - sink[at]) * scale;
    out[at] = static_cast<Whole>(std::max(-limit, std::min(limit, excess + std::copysign(0.999999, excess))));
  }
}

}  // namespace

void round_problem(const RealGrid& grid, GridProblem& problem) {
  const std::size_t width = grid.width;
  require(width > 0 && grid.height <= kMaxCutNodes / width, "cannot cut a grid of {}x{}", width, grid.height);
  problem.reset(static_cast<int>(width), static_cast<int>(grid.height));
  std::vector<double> row(width);
  const auto for_each_arc_row = [&](auto visit) {
    const auto take = [&](const RealRows& rows, std::size_t y, std::size_t count, Capacity* out) {
      rows(y, {row.data(), count});
      visit(Values(row.data(), count), out);
    };
    for (std::size_t y = 0; y < grid.height; ++y) {
      take(grid.right, y, width - 1, problem.right.data() + y * width);
      take(grid.left, y, width - 1, problem.left.data() + y * width + 1);
      if (y + 1 == grid.height) break;
      take(grid.down, y, width, problem.down.data() + y * width);
      take(grid.up, y, width, problem.up.data() + (y + 1) * width);
    }
  };
  Range arcs;
  for_each_arc_row([&](Values values, Capacity* /*out*/) { arcs.add(values, true); });
  const double scale = arcs.scale();
  for_each_arc_row([&](Values values, Capacity* out) { round_arcs(values, scale, out); });
  std::vector<double> sink(width);
  for (std::size_t y = 0; y < grid.height; ++y) {
    grid.source(y, row);
    grid.sink(y, sink);
    round_excess(row, sink, scale, kMaxCapacity, problem.excess.data() + y * width);
  }
}

GraphProblem round_problem(const RealGraph& graph) {
  const auto read = [](const RealRows& rows, std::size_t count) {
    std::vector<double> values(count);
    rows(0, values);
    return values;
  };
  const std::size_t edges = graph.ends.size() / 2;
  const std::vector<double> forward = read(graph.forward, edges);
  const std::vector<double> backward = read(graph.backward, edges);
  Range arcs;
  arcs.add(forward, true);
  arcs.add(backward, true);
  GraphProblem problem{std::vector<std::int64_t>(graph.nodes), std::vector<GraphProblem::Edge>(edges)};
  round_excess(read(graph.source, graph.nodes), read(graph.sink, graph.nodes), arcs.scale(), kMaxExcess,
               problem.excess.data());
  std::vector<Capacity> whole(2 * edges);
  round_arcs(forward, arcs.scale(), whole.data());
  round_arcs(backward, arcs.scale(), whole.data() + edges);
  for (std::size_t edge = 0; edge < edges; ++edge)
    problem.edges[edge] = {graph.ends[2 * edge], graph.ends[2 * edge + 1], whole[edge], whole[edges + edge]};
  return problem;
}

}  // namespace terracut
