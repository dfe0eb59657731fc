#include "terracut/cut/grid_cut.hpp"

#include <algorithm>

#include "path_search.hpp"
#include "sweeps.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// A vector that straddles two cache lines costs twice as much to load or store.
struct alignas(64) Line {
  Capacity values[kSweepLanes];
};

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

}  // namespace

struct GridCut::Memory {
  std::vector<Line> planes, scratch;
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
  memory.planes.resize(ResidualGrid::kPlanes * nodes / kSweepLanes);
  memory.scratch.resize(std::size_t{3} * stride);
  const ResidualGrid grid{reinterpret_cast<Capacity*>(memory.planes.data()), nodes, stride, rows};
  require(load_and_sweep_down(problem, grid, reinterpret_cast<Capacity*>(memory.scratch.data())),
          "capacities must lie between 0 and {0}, and excess between -{0} and {0}", kMaxCapacity);

  memory.search.reset(nodes);
  std::int8_t* forests = memory.search.forests();
  memory.frontier.clear();
  sweep_up_and_seed(grid, {forests, memory.search.parents()}, memory.frontier);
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
