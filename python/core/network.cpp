#include "bridge.hpp"
#include "terracut/cut/real_problem.hpp"
#include "terracut/io/model_file.hpp"
#include "terracut/network/inference.hpp"
#include "terracut/network/relaxation.hpp"

namespace terracut::python {
namespace {

/// Nodes, the width of a grid or 0, and otherwise edges.
using GraphParts = std::tuple<std::size_t, int, Packed<int>>;
using SceneParts = std::tuple<GraphParts, Packed<float>, Packed<float>>;

/// Work on fewer scores is over before a thread could start, or Ctrl-C be missed.
constexpr std::size_t kQuickScores = 2'000'000;

RealRows rows_of(const Matrix& matrix) {
  return [&matrix](std::size_t row, std::span<double> out) {
    require(row < matrix.shape(0) && out.size() == matrix.shape(1), "the arrays of a cut differ in shape");
    with_values(matrix, [&](const auto* values) {
      values += static_cast<std::int64_t>(row) * matrix.stride(0);
      const std::int64_t step = matrix.stride(1);
      if (step == 1) return void(std::copy_n(values, out.size(), out.data()));
      for (std::int64_t at = 0; at < std::ssize(out); ++at) out[at] = static_cast<double>(values[at * step]);
    });
  };
}

std::vector<Graph::Edge> edges_of(const Packed<int>& pairs) {
  std::vector<Graph::Edge> edges(pairs.size() / 2);
  for (std::size_t edge = 0; edge < edges.size(); ++edge)
    edges[edge] = {pairs.data()[2 * edge], pairs.data()[2 * edge + 1]};
  return edges;
}

std::shared_ptr<const Graph> graph_of(const GraphParts& parts) {
  const auto& [nodes, width, pairs] = parts;
  return width > 0 ? Graph::grid(width, static_cast<int>(nodes / width))
                   : std::make_shared<Graph>(nodes, edges_of(pairs));
}

Features features_of(const Packed<float>& rows) {
  return {.dimension = static_cast<int>(rows.shape(1)), .values = vector_of(rows)};
}

Scene scene_of(const SceneParts& parts) {
  return {graph_of(std::get<0>(parts)), features_of(std::get<1>(parts)), features_of(std::get<2>(parts))};
}

nb::object grid_cut(const Matrix& source, const Matrix& sink, const Matrix& right, const Matrix& left,
                    const Matrix& down, const Matrix& up) {
  Sides sides;
  {
    const nb::gil_scoped_release release;
    sides = minimum_cut(RealGrid{source.shape(1), source.shape(0), rows_of(source), rows_of(sink), rows_of(right),
                                 rows_of(left), rows_of(down), rows_of(up)});
  }
  return array_of<std::uint8_t>(std::move(sides));
}

nb::object graph_cut(const Matrix& source, const Matrix& sink, const Packed<int>& edges, const Matrix& forward,
                     const Matrix& backward) {
  Sides sides;
  {
    const nb::gil_scoped_release release;
    sides = minimum_cut(RealGraph{source.shape(1),
                                  {edges.data(), edges.size()},
                                  rows_of(source),
                                  rows_of(sink),
                                  rows_of(forward),
                                  rows_of(backward)});
  }
  return array_of<std::uint8_t>(std::move(sides));
}

nb::object find_labels(const GraphParts& parts, const Packed<float>& scores, const Packed<float>& rewards, bool by_lp,
                       std::uint64_t seed) {
  Labels labels;
  const auto work = [&](const Progress& progress) {
    const Potentials potentials{static_cast<int>(scores.shape(1)), vector_of(scores), vector_of(rewards)};
    const std::shared_ptr<const Graph> graph = graph_of(parts);
    labels = by_lp                          ? solve_relaxation(*graph, potentials, seed).labels
             : scores.size() > kQuickScores ? Inference().best_labels(*graph, potentials, progress)
                                            : best_labels(*graph, potentials);
  };
  if (scores.size() > kQuickScores) {
    run_interruptibly(0, nb::none(), nb::none(), work);
  } else {
    const nb::gil_scoped_release release;
    work({});
  }
  return array_of<Label>(std::move(labels));
}

nb::bytes fit_network(const std::vector<SceneParts>& scenes, const std::vector<Packed<int>>& truths,
                      const std::vector<int>& hidden, std::optional<double> slack_penalty, std::optional<int> steps,
                      std::uint64_t seed) {
  require(scenes.size() == truths.size(), "there are {} scenes, and labels for {}", scenes.size(), truths.size());
  GraphTraining options{.hidden = hidden, .seed = seed};
  options.slack_penalty = slack_penalty.value_or(options.slack_penalty);
  options.steps = steps.value_or(options.steps);
  GraphModel model;
  run_interruptibly(0, nb::none(), nb::none(), [&](const Progress& progress) {
    std::vector<Example> examples;
    for (std::size_t index = 0; index < scenes.size(); ++index) {
      examples.push_back({scene_of(scenes[index]), {}});
      for (const int label : vector_of(truths[index])) {
        require(label < kMaxClasses, "a label is {}, and the limit is {}", label, kMaxClasses - 1);
        examples.back().truth.push_back(label < 0 ? kNoLabel : label);
      }
    }
    model = train_graph_model(std::move(examples), options, progress);
  });
  return bytes_of(encode_graph_model(model));
}

}  // namespace

void bind_network(nb::module_& module) {
  module.def("grid_cut", grid_cut);
  module.def("graph_cut", graph_cut);
  module.def("grid_edges", [](int height, int width) { return array_of<int>(Graph::grid(width, height)->edges()); });
  module.def("best_labels", find_labels);
  module.def("fit_network", fit_network, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg());
  module.def("potentials", [](const nb::bytes& bytes, const SceneParts& parts) {
    const GraphModel model = decode_graph_model(view_of(bytes));
    Potentials potentials;
    {
      const nb::gil_scoped_release release;
      potentials = model.potentials_of(scene_of(parts));
    }
    return std::pair(array_of<float>(std::move(potentials.scores)), array_of<float>(std::move(potentials.rewards)));
  });
}

}  // namespace terracut::python
