#include "terracut/cut/grid_cut.hpp"

#include <algorithm>
#include <cstdlib>

#include "path_search.hpp"
#include "sweeps.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

int whole_vectors(int count) { return (count + kSweepLanes - 1) / kSweepLanes * kSweepLanes; }

void validate_shape(const GridProblem& problem) {
  const auto padded = [](int size) { return static_cast<std::size_t>(size) + kSweepLanes; };
  require(problem.width >= 0 && problem.height >= 0 && padded(problem.width) * padded(problem.height) <= kMaxCutNodes,
          "cannot cut a grid of {}x{}", problem.width, problem.height);
  const std::size_t nodes = static_cast<std::size_t>(problem.width) * problem.height;
  for (const auto* plane : {&problem.excess, &problem.right, &problem.left, &problem.down, &problem.up}) {
    require(plane->size() == nodes, "an array has {} values for {} nodes", plane->size(), nodes);
  }
  require(problem.present.empty() || problem.present.size() == nodes, "the mask has {} values for {} nodes",
          problem.present.size(), nodes);
}

/// Copies columns [first, end) of a row, zeroes the rest, and returns whether all lie in [lowest, kMaxCapacity].
bool copy_row(const Capacity* source, int first, int end, Capacity lowest, Capacity* row, int stride) {
  const auto span = static_cast<std::uint32_t>(kMaxCapacity - lowest);
  std::uint32_t outside = 0;
  std::fill(row, row + first, 0);
  for (int x = first; x < end; ++x) {
    row[x] = source[x];
    outside |= static_cast<std::uint32_t>(source[x]) - static_cast<std::uint32_t>(lowest) > span;
  }
  std::fill(row + end, row + stride, 0);
  return outside == 0;
}

void copy_problem(const GridProblem& problem, const ResidualGrid& grid) {
  bool in_range = true;
  for (int y = -1; y <= grid.rows; ++y) {
    const bool inside = y >= 0 && y < problem.height;
    const int width = inside ? problem.width : 0;
    const auto copy = [&](int plane, const std::vector<Capacity>& values, int first, int end, Capacity lowest) {
      const Capacity* source = values.data() + static_cast<std::ptrdiff_t>(y) * width;
      in_range &= copy_row(source, first, std::max(first, end), lowest, grid.row(plane, y), grid.stride);
    };
    copy(ResidualGrid::kExcess, problem.excess, 0, width, -kMaxCapacity);
    copy(ResidualGrid::kRight, problem.right, 0, width - 1, 0);
    copy(ResidualGrid::kLeft, problem.left, 1, width, 0);
    copy(ResidualGrid::kDown, problem.down, 0, y + 1 < problem.height ? width : 0, 0);
    copy(ResidualGrid::kUp, problem.up, 0, y > 0 ? width : 0, 0);
  }
  require(in_range, "capacities must lie between 0 and {0}, and excess between -{0} and {0}", kMaxCapacity);
}

void remove_absent_nodes(const GridProblem& problem, const ResidualGrid& grid) {
  if (problem.present.empty()) return;
  const int width = problem.width;
  for (int y = 0; y < problem.height; ++y) {
    const std::uint8_t* present = problem.present.data() + static_cast<std::ptrdiff_t>(y) * width;
    const auto clear = [&](Capacity* row) {
      for (int x = 0; x < width; ++x) row[x] = present[x] ? row[x] : 0;
    };
    clear(grid.row(ResidualGrid::kExcess, y));
    for (ResidualGrid::Arc arc = 0; arc < ResidualGrid::kExcess; ++arc) {
      clear(grid.row(arc, y));
      clear(grid.row(ResidualGrid::reverse(arc), y) + grid.steps[arc]);
    }
  }
}

}  // namespace

struct GridCut::Memory {
  std::vector<Capacity> planes, scratch;
  std::vector<int> frontier;
  PathSearch<ResidualGrid> search;
  Sides sides;
};

GridCut::GridCut() : memory_(std::make_unique<Memory>()) {}
GridCut::~GridCut() = default;
GridCut::GridCut(GridCut&&) noexcept = default;
GridCut& GridCut::operator=(GridCut&&) noexcept = default;

const Sides& GridCut::solve(const GridProblem& problem) {
  validate_shape(problem);
  Memory& memory = *memory_;
  memory.sides.resize(problem.excess.size());
  if (memory.sides.empty()) return memory.sides;

  const int stride = whole_vectors(problem.width);
  const int rows = whole_vectors(problem.height);
  const std::ptrdiff_t nodes = std::ptrdiff_t{rows + 2} * stride;
  memory.planes.resize(ResidualGrid::kPlanes * nodes);
  memory.scratch.resize(std::size_t{3} * kSweepLanes * stride);
  const ResidualGrid grid{memory.planes.data(), nodes, stride, rows};
  copy_problem(problem, grid);
  remove_absent_nodes(problem, grid);

  static const int kRounds = getenv("R") ? atoi(getenv("R")) : 2;
  sweep(grid, kRounds, memory.scratch.data());

  memory.search.reset(nodes);
  std::int8_t* forests = memory.search.forests();
  std::fill_n(forests, nodes, 0);
  memory.frontier.clear();
  find_frontier(grid, forests, memory.frontier);
  for (const int node : memory.frontier) memory.search.activate(node);
  memory.search.run(grid);

  for (int y = 0; y < problem.height; ++y) {
    const std::int8_t* row = forests + std::ptrdiff_t{y + 1} * stride;
    std::transform(row, row + problem.width, memory.sides.begin() + std::ptrdiff_t{y} * problem.width,
                   [](std::int8_t forest) { return forest > 0; });
  }
  return memory.sides;
}

}  // namespace terracut
