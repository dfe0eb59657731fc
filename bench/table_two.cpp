// table_two RECORDING prints Table II of the 2008 paper.

#include <tbb/global_control.h>

#include <numeric>

#include "program.hpp"
#include "support/classic_graphs.hpp"

namespace terracut {
namespace {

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

void bench(std::span<const Path> arguments) {
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  print_table_two(arguments[0]);
}

}  // namespace terracut
