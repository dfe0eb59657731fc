#include "terracut/cut/real_problem.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "terracut/base/error.hpp"
#include "terracut/cut/graph_cut.hpp"
#include "terracut/cut/grid_cut.hpp"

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

/// Counts the values that rounding leaves with fewer than 8 bits.
class Loss {
 public:
  void add(Values values, double scale) {
    for (const double value : values) {
      present_ += value != 0;
      erased_ += value != 0 && std::abs(value) * scale < kFewestSteps;
    }
  }

  /// Weights that fall off with contrast are that small at a few percent of all edges, where they matter little.
  bool is_serious() const { return kTolerated * erased_ > present_; }

 private:
  static constexpr double kFewestSteps = 256;
  static constexpr std::size_t kTolerated = 10;

  std::size_t present_ = 0;
  std::size_t erased_ = 0;
};

std::vector<double> row_of(const RealRows& rows, std::size_t row, std::size_t count) {
  std::vector<double> values(count);
  rows(row, values);
  return values;
}

std::vector<double> excess_in(const RealRows& source, const RealRows& sink, std::size_t row, std::size_t count) {
  std::vector<double> excess = row_of(source, row, count);
  std::ranges::transform(excess, row_of(sink, row, count), excess.begin(), std::minus<>());
  return excess;
}

/// By a sample of its rows.
bool rounding_spoils(const RealGrid& grid, double scale) {
  constexpr std::size_t kSampledRows = 16;
  Loss arcs;
  Loss excess;
  for (std::size_t y = 0; y < grid.height; y += 1 + grid.height / kSampledRows) {
    excess.add(excess_in(grid.source, grid.sink, y, grid.width), scale);
    for (const RealRows* rows : {&grid.right, &grid.left}) arcs.add(row_of(*rows, y, grid.width - 1), scale);
    if (y + 1 == grid.height) break;
    for (const RealRows* rows : {&grid.down, &grid.up}) arcs.add(row_of(*rows, y, grid.width), scale);
  }
  return arcs.is_serious() || excess.is_serious();
}

DoubleGraphProblem in_doubles(const RealGrid& grid) {
  DoubleGraphProblem problem;
  const auto add_edges = [&](const RealRows& onward, const RealRows& back, std::size_t y, std::size_t count,
                             std::size_t step) {
    const std::vector<double> forward = row_of(onward, y, count);
    const std::vector<double> backward = row_of(back, y, count);
    for (std::size_t x = 0, node = y * grid.width; x < count; ++x, ++node)
      problem.edges.push_back({static_cast<int>(node), static_cast<int>(node + step), forward[x], backward[x]});
  };
  for (std::size_t y = 0; y < grid.height; ++y) {
    std::ranges::copy(excess_in(grid.source, grid.sink, y, grid.width), std::back_inserter(problem.excess));
    add_edges(grid.right, grid.left, y, grid.width - 1, 1);
    if (y + 1 < grid.height) add_edges(grid.down, grid.up, y, grid.width, grid.width);
  }
  return problem;
}

/// Returns the scale.
double round_grid(const RealGrid& grid, GridProblem& problem) {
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
  return scale;
}

/// A graph's tables, read once.
struct GraphValues {
  std::span<const int> ends;
  std::vector<double> source, sink, forward, backward;
  double scale = 1;

  explicit GraphValues(const RealGraph& graph)
      : ends(graph.ends),
        source(row_of(graph.source, 0, graph.nodes)),
        sink(row_of(graph.sink, 0, graph.nodes)),
        forward(row_of(graph.forward, 0, ends.size() / 2)),
        backward(row_of(graph.backward, 0, ends.size() / 2)) {
    Range arcs;
    arcs.add(forward, true);
    arcs.add(backward, true);
    scale = arcs.scale();
  }

  GraphProblem rounded() const {
    const std::size_t edges = forward.size();
    GraphProblem problem{std::vector<std::int64_t>(source.size()), std::vector<GraphProblem::Edge>(edges)};
    round_excess(source, sink, scale, kMaxExcess, problem.excess.data());
    std::vector<Capacity> whole(2 * edges);
    round_arcs(forward, scale, whole.data());
    round_arcs(backward, scale, whole.data() + edges);
    for (std::size_t edge = 0; edge < edges; ++edge)
      problem.edges[edge] = {ends[2 * edge], ends[2 * edge + 1], whole[edge], whole[edges + edge]};
    return problem;
  }
};

}  // namespace

void round_problem(const RealGrid& grid, GridProblem& problem) { round_grid(grid, problem); }

GraphProblem round_problem(const RealGraph& graph) { return GraphValues(graph).rounded(); }

Sides minimum_cut(const RealGrid& grid) {
  // Fresh memory would cost more than the cut.
  thread_local GridProblem problem;
  thread_local GridCut cut;
  return rounding_spoils(grid, round_grid(grid, problem)) ? cut_in_doubles(in_doubles(grid)) : cut.solve(problem);
}

Sides minimum_cut(const RealGraph& graph) {
  const GraphValues values(graph);
  DoubleGraphProblem problem{values.source};
  std::ranges::transform(values.source, values.sink, problem.excess.begin(), std::minus<>());
  Loss arcs;
  Loss excess;
  arcs.add(values.forward, values.scale);
  arcs.add(values.backward, values.scale);
  excess.add(problem.excess, values.scale);
  if (!arcs.is_serious() && !excess.is_serious()) return GraphCut().solve(values.rounded());
  for (std::size_t edge = 0; edge < values.forward.size(); ++edge)
    problem.edges.push_back(
        {graph.ends[2 * edge], graph.ends[2 * edge + 1], values.forward[edge], values.backward[edge]});
  return cut_in_doubles(problem);
}

}  // namespace terracut
