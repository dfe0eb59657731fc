// grid_cuts speed DRIVE...   Our grid cut beside BK, on the graphs that the published model produces.
// grid_cuts paper RECORDING  Table II of the 2008 paper.

#include <tbb/global_control.h>

#include <numeric>

#include "support/bk_cut.hpp"
#include "support/classic_graphs.hpp"
#include "terracut/base/stopwatch.hpp"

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
    fmt::print("| {} | {} | {:.2f} | {:.2f} | {:.1f} | {:.1f} |\n", name, count, ours_ms / count, theirs_ms / count,
               std::exp(log_sum / count), lowest);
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
    for (Ratios* sum : {&ratios, &all}) sum->add(our_ms[kRepeats / 2], their_ms[kRepeats / 2]);
  }

  Ratios all;

 private:
  GridCut ours_;
  BkCut theirs_{1 << 19, 1 << 20};
};

void print_speeds(std::span<const Path> drives) {
  fmt::print("| graphs | count | ours, ms | BK, ms | ratio, geometric mean | lowest |\n|---|---|---|---|---|---|\n");
  Race race;
  for (const auto& [name, divisor] : {std::pair{"160x120", 0}, std::pair{"half size", 2}, std::pair{"full size", 1}}) {
    const auto size_of = [by = divisor](cv::Size size) { return by > 0 ? size / by : cv::Size(160, 120); };
    Ratios learning;
    Ratios inference;
    for (const Path& drive : drives) {
      for_each_classic_frame(drive, size_of, [&](const FrameGraphs& graphs) {
        race.run(graphs.learning, learning);
        race.run(graphs.inference, inference);
      });
    }
    learning.print(fmt::format("{}, learning", name));
    inference.print(fmt::format("{}, inference", name));
  }
  race.all.print("all");
}

void print_table_two(const Path& recording) {
  std::array<std::vector<double>, 2> times;
  for_each_classic_frame(
      recording, [](cv::Size) { return cv::Size(160, 120); },
      [&](const FrameGraphs& graphs) {
        std::vector<float> gradient(graphs.network.weights.size());
        Potentials potentials;
        Stopwatch watch;
        slack_of(graphs.network, graphs.example, {}, gradient);
        times[0].push_back(watch.lap_ms());
        graphs.network.evaluate(graphs.example.scene, potentials);
        best_labels(*graphs.example.scene.graph, potentials);
        times[1].push_back(watch.lap_ms());
      });
  fmt::print("| ms for 160x120 | mean | standard deviation |\n|---|---|---|\n");
  for (const auto& [name, values] :
       {std::pair{"subgradient, with its cut", times[0]}, std::pair{"inference", times[1]}}) {
    const auto count = static_cast<double>(values.size());
    const double mean = std::reduce(values.begin(), values.end()) / count;
    const double squares = std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0) / count;
    fmt::print("| {} | {:.2f} | {:.2f} |\n", name, mean, std::sqrt(squares - mean * mean));
  }
}

}  // namespace
}  // namespace terracut

int main(int count, char** arguments) try {
  terracut::require(count >= 3, "usage: grid_cuts speed DRIVE... | grid_cuts paper RECORDING");
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  const std::vector<terracut::Path> paths(arguments + 2, arguments + count);
  std::string_view(arguments[1]) == "paper" ? terracut::print_table_two(paths[0]) : terracut::print_speeds(paths);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
