#include "terracut/learn/quadratic_program.hpp"

#include <Eigen/SparseCore>
#include <algorithm>

#include "class_cost.hpp"
#include "terracut/base/error.hpp"

#ifdef TERRACUT_HAS_OSQP
#include <osqp.h>
#endif

namespace terracut {
namespace {

/// Minimises the squares of the first `squared` variables plus `linear` times all, where each row is at least `lower`.
struct Program {
  std::size_t squared = 0;
  std::vector<double> linear;
  std::vector<Eigen::Triplet<double>> entries;
  std::vector<double> lower;

  std::size_t add_variable(double cost) {
    linear.push_back(cost);
    return linear.size() - 1;
  }
  std::size_t add_row(double at_least) {
    lower.push_back(at_least);
    return lower.size() - 1;
  }
  void put(std::size_t row, std::size_t variable, double value) {
    if (value != 0) entries.emplace_back(static_cast<int>(row), static_cast<int>(variable), value);
  }
  void keep_non_negative(std::size_t variable) { put(add_row(0), variable, 1); }
};

/// Adds one example's slack, times `penalty`, to the program. The slack is
///
///     sum_i alpha_i - (the score of the truth),  with, for every class k,
///     alpha_i - sum_j alpha_ij^k >= score(i, k) + [k is wrong],
///     alpha_ij^k + alpha_ji^k >= reward(ij, k),  and  alpha_ij^k >= 0.
///
/// The slides print "- xi" in the constraint that bounds it, where "+ xi" is meant.
void add_example(const NetworkShape& shape, const Example& example, const ClassCosts& costs, double penalty,
                 Program& program) {
  const auto& [scene, truth] = example;
  const std::size_t classes = shape.classes;
  const ClassCost cost(costs, shape.classes, *scene.graph, truth);
  const auto add_potential = [&](std::size_t row, const Features& features, std::size_t item, std::size_t first_weight,
                                 double weight, bool is_true) {
    for (int feature = 0; feature < features.dimension; ++feature) {
      const double value = weight * features.row(item)[feature];
      program.put(row, first_weight + feature * classes, -value);
      if (is_true) program.linear[first_weight + feature * classes] -= penalty * value;
    }
  };

  const Features nodes = scene.nodes.to_dense();
  require(nodes.dimension == shape.node_features && nodes.rows() == truth.size(), "node features have the wrong shape");
  std::vector<std::size_t> first_row(truth.size());
  for (std::size_t node = 0; node < truth.size(); ++node) {
    if (truth[node] == kNoLabel) continue;
    const double weight = cost.of_node(truth[node]);
    const std::size_t alpha = program.add_variable(penalty);
    first_row[node] = program.lower.size();
    for (std::size_t k = 0; k < classes; ++k) {
      const std::size_t row = program.add_row(k != truth[node] ? weight : 0);
      program.put(row, alpha, 1);
      add_potential(row, nodes, node, k, weight, k == truth[node]);
    }
  }

  if (shape.edge_features == 0) return;
  const Features edges = scene.edges.to_dense();
  require(edges.dimension == shape.edge_features && edges.rows() == scene.graph->edges().size(),
          "edge features have the wrong shape");
  const std::size_t node_weights = shape.node_weights();
  for (std::size_t edge = 0; edge < edges.rows(); ++edge) {
    const auto [from, to] = scene.graph->edges()[edge];
    const double weight = cost.of_edge(truth[from], truth[to]);
    for (std::size_t k = 0; k < classes && weight > 0; ++k) {
      const std::size_t row = program.add_row(0);
      add_potential(row, edges, edge, node_weights + k, weight, k == truth[from] && k == truth[to]);
      for (const int end : {from, to}) {
        const std::size_t alpha = program.add_variable(0);
        program.put(row, alpha, 1);
        program.put(first_row[end] + k, alpha, -1);
        program.keep_non_negative(alpha);
      }
    }
  }
}

#ifdef TERRACUT_HAS_OSQP
using Sparse = Eigen::SparseMatrix<OSQPFloat, Eigen::ColMajor, OSQPInt>;

OSQPCscMatrix view_of(Sparse& matrix) {
  matrix.makeCompressed();
  OSQPCscMatrix view{};
  OSQPCscMatrix_set_data(&view, matrix.rows(), matrix.cols(), matrix.nonZeros(), matrix.valuePtr(),
                         matrix.innerIndexPtr(), matrix.outerIndexPtr());
  return view;
}

/// Returns the squared variables. `scale` multiplies the whole objective, to suit the solver's tolerances.
std::vector<float> solve(Program program, double scale) {
  const auto variables = static_cast<OSQPInt>(program.linear.size());
  const auto rows = static_cast<OSQPInt>(program.lower.size());
  Sparse curvature(variables, variables);
  curvature.reserve(Eigen::VectorXi::Ones(variables));
  for (OSQPInt at = 0; at < static_cast<OSQPInt>(program.squared); ++at) curvature.insert(at, at) = 2 * scale;
  for (double& cost : program.linear) cost *= scale;
  Sparse constraints(rows, variables);
  constraints.setFromTriplets(program.entries.begin(), program.entries.end());
  const std::vector<OSQPFloat> upper(rows, OSQP_INFTY);

  OSQPSettings settings;
  osqp_set_default_settings(&settings);
  settings.verbose = 0;
  settings.eps_abs = settings.eps_rel = 1e-4;
  settings.max_iter = 20'000;
  const OSQPCscMatrix curvature_view = view_of(curvature);
  const OSQPCscMatrix constraints_view = view_of(constraints);
  OSQPSolver* raw = nullptr;
  const OSQPInt failure = osqp_setup(&raw, &curvature_view, program.linear.data(), &constraints_view,
                                     program.lower.data(), upper.data(), rows, variables, &settings);
  const std::unique_ptr<OSQPSolver, decltype(&osqp_cleanup)> solver(raw, osqp_cleanup);
  if (failure != 0) throw Error("OSQP refused the quadratic program: {}", osqp_error_message(failure));
  osqp_solve(raw);
  if (raw->info->status_val == OSQP_SIGINT) throw Cancelled();
  if (raw->info->status_val != OSQP_SOLVED && raw->info->status_val != OSQP_SOLVED_INACCURATE) {
    throw Error("OSQP did not solve the quadratic program ({}): use --solver subgradient", raw->info->status);
  }
  return {raw->solution->x, raw->solution->x + program.squared};
}
#else
std::vector<float> solve(const Program& /*program*/, double /*scale*/) {
  throw MissingLibrary(
      "this build has no OSQP: install conda-forge's libosqp and libqdldl and build again, "
      "or use --solver subgradient");
}
#endif

}  // namespace

void check_program_size(int classes, std::span<const Example> examples) {
  std::size_t size = 0;
  for (const auto& [scene, truth] : examples) {
    require(scene.graph && truth.size() == scene.graph->nodes(), "the labels do not match the graph");
    size += truth.size() - std::ranges::count(truth, kNoLabel);
    for (const auto [from, to] : scene.graph->edges()) size += truth[from] != kNoLabel && truth[to] != kNoLabel;
  }
  if (size * classes > kMaxProgramSize) {
    throw InputError(
        "the quadratic program would have (nodes + edges) x classes = {}, and the limit is {}: "
        "use --solver subgradient",
        size * classes, kMaxProgramSize);
  }
}

Network solve_quadratic_program(const NetworkShape& shape, std::span<const Example> examples,
                                const StepOptions& options) {
  options.validate();
  require(shape.hidden.empty(), "the quadratic program trains linear scores only");
  check_program_size(shape.classes, examples);
  std::size_t labelled = 0;
  for (const Example& example : examples)
    labelled += example.truth.size() - std::ranges::count(example.truth, kNoLabel);
  require(labelled > 0, "there is nothing to train on");

  Network network = Network::untrained(shape, 0);
  const std::size_t first_bounded = options.non_negative_nodes ? 0 : shape.node_weights();
  Program program{.squared = network.weights.size(), .linear = std::vector<double>(network.weights.size())};
  for (std::size_t weight = first_bounded; weight < program.squared; ++weight) program.keep_non_negative(weight);
  const double penalty = options.slack_penalty / static_cast<double>(labelled);
  for (const Example& example : examples) add_example(shape, example, options.costs, penalty, program);

  network.weights = solve(std::move(program), 1 / penalty);
  for (float& weight : std::span(network.weights).subspan(first_bounded)) weight = std::max(weight, 0.0F);
  return network;
}

}  // namespace terracut
