// grid_cuts DATA WORK races our grid cut against BK on one thread: on the graphs that the product cuts as it works
// through DATA/drives and DATA/trails, and on graphs that are made to be hard.

#include <mutex>

#include "program.hpp"
#include "support/bk_cut.hpp"
#include "terracut/jobs/classify.hpp"
#include "terracut/jobs/run.hpp"
#include "terracut/jobs/train.hpp"
#include "terracut/network/inference.hpp"

namespace terracut {
namespace {

constexpr int kRepeats = 3;

/// BK is spared the nodes and edges that take no part, and the work of leaving them out is not timed.
GraphProblem for_bk(const GridProblem& grid, std::vector<int>& kept) {
  const GraphProblem whole = as_graph(grid);
  GraphProblem graph;
  std::vector<int> place(whole.excess.size());
  for (int node = 0; node < std::ssize(place); ++node) {
    if (!grid.present.empty() && grid.present[node] == 0) continue;
    place[node] = static_cast<int>(kept.size());
    kept.push_back(node);
    graph.excess.push_back(whole.excess[node]);
  }
  for (const auto& [from, to, forward, backward] : whole.edges) {
    if (forward + backward > 0) graph.edges.push_back({place[from], place[to], forward, backward});
  }
  return graph;
}

struct Ratios {
  double ours_ms = 0;
  double theirs_ms = 0;
  double log_sum = 0;
  double lowest = HUGE_VAL;
  int count = 0;

  void add(double ours, double theirs) {
    *this = {ours_ms + ours, theirs_ms + theirs, log_sum + std::log(theirs / ours), std::min(lowest, theirs / ours),
             count + 1};
  }
  void print(std::string_view name) const {
    fmt::print("{}\t{}\t{}\t{}\t{}\t{}\n", name, count, ours_ms / count, theirs_ms / count, std::exp(log_sum / count),
               lowest);
  }
};

class Race {
 public:
  void run(GridProblem grid, Ratios& ratios) {
    std::vector<int> kept;
    const GraphProblem graph = for_bk(grid, kept);
    grid.present.clear();  // As in the product, whose unlabelled nodes just have no capacity.
    std::array<double, kRepeats> our_ms{};
    std::array<double, kRepeats> their_ms{};
    for (int repeat = 0; repeat < kRepeats; ++repeat) {
      Stopwatch watch;
      const Sides& ours = ours_.solve(grid);
      our_ms[repeat] = watch.lap_ms();
      const Sides& theirs = theirs_.solve(graph);
      their_ms[repeat] = watch.lap_ms();
      for (std::size_t node = 0; node < kept.size(); ++node) {
        if (ours[kept[node]] != theirs[node]) throw Error("the two cuts differ");
      }
    }
    std::ranges::sort(our_ms);
    std::ranges::sort(their_ms);
    ratios.add(our_ms[kRepeats / 2], their_ms[kRepeats / 2]);
  }

 private:
  GridCut ours_;
  BkCut theirs_{1 << 19, 1 << 20};
};

std::vector<GridProblem>* captured = nullptr;
std::mutex capturing;

/// Nodes with no excess and no arcs are those that training has no label for.
void mark_present(GridProblem& grid) {
  for (std::size_t node = 0; node < grid.excess.size(); ++node) {
    grid.present.push_back((grid.excess[node] | grid.right[node] | grid.left[node] | grid.down[node] | grid.up[node]) !=
                           0);
  }
}

template <class Job>
void race_graphs_of(std::string_view name, Job job) {
  std::vector<GridProblem> problems;
  captured = &problems;
  job();
  captured = nullptr;
  Race race;
  Ratios ratios;
  for (GridProblem& problem : problems) {
    mark_present(problem);
    race.run(problem, ratios);
  }
  ratios.print(name);
}

void race_products_graphs(const Path& data, const Path& work) {
  for (const Preset preset : {Preset::kClassic, Preset::kDefault}) {
    race_graphs_of(fmt::format("drives, {}", name_of(preset)), [&] {
      for (const auto& drive : std::filesystem::directory_iterator(data / "drives"))
        run({.recording = drive,
             .out = work,
             .write = {"mask"},
             .camera = {.preset = preset, .segmenter = {.max_range_m = 15}}});
    });
    // The grid cut takes two classes: trail and grass, against obstacle and sky.
    const Path model = work / name_of(preset);
    train({.inputs = {data / "trails/train/images"},
           .out = model,
           .labels = data / "trails/train/labels",
           .codes = {.merged = {{2, 1}, {4, 3}}},
           .training = {.preset = preset}});
    race_graphs_of(fmt::format("trails, {}", name_of(preset)), [&] {
      classify({.inputs = {data / "trails/test/images"}, .model = model, .out = work / "trails"});
    });
  }
}

/// `arc` gives the capacity between two nodes, and `excess` that of one.
GridProblem made_up(const std::function<Capacity(cv::Point, cv::Point)>& arc,
                    const std::function<Capacity(cv::Point)>& excess) {
  constexpr int kSide = 256;
  GridProblem grid;
  grid.reset(kSide, kSide);
  for (int node = 0; node < kSide * kSide; ++node) {
    const cv::Point at(node % kSide, node / kSide);
    grid.excess[node] = excess(at);
    if (at.x + 1 < kSide) grid.right[node] = grid.left[node + 1] = arc(at, at + cv::Point(1, 0));
    if (at.y + 1 < kSide) grid.down[node] = grid.up[node + kSide] = arc(at, at + cv::Point(0, 1));
  }
  return grid;
}

void race_hard_graphs() {
  Random random(0);
  const auto strong = [&](cv::Point, cv::Point) { return 1000 + static_cast<int>(random.below(1000)); };
  const auto faint = [&](cv::Point) { return static_cast<int>(random.below(21)) - 10; };
  const auto at_the_sides = [](cv::Point at) { return at.x == 0 ? 1 << 20 : at.x == 255 ? -(1 << 20) : 0; };
  const auto turn_of = [](cv::Point at) {
    return std::hypot(at.x - 127.5, at.y - 127.5) / 8 - std::atan2(at.y - 127.5, at.x - 127.5) / (2 * CV_PI) + 1;
  };
  const auto in_spiral = [&](cv::Point a, cv::Point b) {
    return std::fmod(turn_of(a), 1) < 0.7 && std::fmod(turn_of(b), 1) < 0.7 ? strong(a, b) : 1;
  };
  const auto middle_and_rim = [&](cv::Point at) {
    return turn_of(at) < 2 ? 1 << 20 : turn_of(at) > 16 ? -(1 << 20) : 0;
  };
  const auto stripes = [](cv::Point at) { return (at.x + at.y) / 32 % 2 == 0 ? 100 : -100; };
  for (const auto& [name, grid] : {std::pair{"hard: faint evidence, strong edges", made_up(strong, faint)},
                                   {"hard: evidence only at two sides", made_up(strong, at_the_sides)},
                                   {"hard: a spiral", made_up(in_spiral, middle_and_rim)},
                                   {"hard: stripes", made_up(strong, stripes)}}) {
    Ratios ratios;
    Race().run(grid, ratios);
    ratios.print(name);
  }
}

}  // namespace

// The linker sends the product's calls of best_labels here, so the graphs are the very ones that it cuts.
Labels real_best_labels(const Graph& graph, const Potentials& potentials) asm("__real_" BEST_LABELS);
Labels watched_best_labels(const Graph& graph, const Potentials& potentials) asm("__wrap_" BEST_LABELS);
Labels watched_best_labels(const Graph& graph, const Potentials& potentials) {
  if (captured != nullptr && graph.grid_width() > 0) {
    const std::lock_guard lock(capturing);
    make_grid_problem(graph, potentials, captured->emplace_back());
  }
  return real_best_labels(graph, potentials);
}

void bench(std::span<const Path> arguments) {
  require(arguments.size() == 2, "usage: grid_cuts DATA WORK");
  race_products_graphs(arguments[0], arguments[1]);
  race_hard_graphs();
}

}  // namespace terracut
