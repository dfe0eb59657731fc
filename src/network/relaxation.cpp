#include "terracut/network/relaxation.hpp"

#include <ClpSimplex.hpp>
#include <CoinPackedMatrix.hpp>
#include <algorithm>

#include "terracut/base/error.hpp"
#include "terracut/base/random.hpp"

namespace terracut {
namespace {

constexpr int kRoundings = 16;

struct Constraints {
  std::vector<int> rows, columns;
  std::vector<double> values, lower, upper;

  void begin(double low, double high) {
    lower.push_back(low);
    upper.push_back(high);
  }
  void add(std::size_t column, double value) {
    rows.push_back(static_cast<int>(lower.size()) - 1);
    columns.push_back(static_cast<int>(column));
    values.push_back(value);
  }
};

/// Each node's shares of the classes sum to 1, and an edge's share of a class is at most that of either end.
Constraints share_constraints(const Graph& graph, std::size_t classes) {
  Constraints constraints;
  for (std::size_t node = 0; node < graph.nodes(); ++node) {
    constraints.begin(1, 1);
    for (std::size_t k = 0; k < classes; ++k) constraints.add(node * classes + k, 1);
  }
  std::size_t edge_share = graph.nodes() * classes;
  for (const auto [from, to] : graph.edges()) {
    for (std::size_t k = 0; k < classes; ++k, ++edge_share) {
      for (const int end : {from, to}) {
        constraints.begin(-COIN_DBL_MAX, 0);
        constraints.add(edge_share, 1);
        constraints.add(end * classes + k, -1);
      }
    }
  }
  return constraints;
}

/// Draws a class and a threshold again and again. Nodes with like shares so tend to end alike.
Labels round_shares(const double* shares, std::size_t nodes, std::size_t classes, Random random) {
  Labels labels(nodes, kNoLabel);
  for (std::size_t left = nodes; left > 0;) {
    const std::size_t k = random.below(classes);
    const double threshold = random.uniform(1e-6F, 1);
    for (std::size_t node = 0; node < nodes; ++node) {
      if (labels[node] != kNoLabel || shares[node * classes + k] < threshold) continue;
      labels[node] = static_cast<Label>(k);
      --left;
    }
  }
  return labels;
}

}  // namespace

Relaxation solve_relaxation(const Graph& graph, const Potentials& potentials, std::uint64_t seed) {
  check_potentials(graph, potentials);
  if (graph.nodes() == 0) return {};
  const std::size_t variables = potentials.scores.size() + potentials.rewards.size();
  if (variables > kMaxRelaxationVariables) {
    throw InputError("the linear program would have {} variables, and the limit is {}: use --inference cut", variables,
                     kMaxRelaxationVariables);
  }
  std::vector<double> objective(potentials.scores.begin(), potentials.scores.end());
  objective.insert(objective.end(), potentials.rewards.begin(), potentials.rewards.end());
  const std::vector<double> zeros(variables, 0);
  const std::vector<double> ones(variables, 1);
  const Constraints constraints = share_constraints(graph, potentials.classes);
  const CoinPackedMatrix matrix(true, constraints.rows.data(), constraints.columns.data(), constraints.values.data(),
                                static_cast<int>(constraints.values.size()));

  ClpSimplex program;
  program.setLogLevel(0);
  program.loadProblem(matrix, zeros.data(), ones.data(), objective.data(), constraints.lower.data(),
                      constraints.upper.data());
  program.setOptimizationDirection(-1);
  program.dual();
  if (!program.isProvenOptimal()) throw Error("Clp did not solve the linear program (status {})", program.status());

  Relaxation best{.bound = program.objectiveValue()};
  for (int attempt = 0; attempt < kRoundings; ++attempt) {
    Labels labels = round_shares(program.getColSolution(), graph.nodes(), potentials.classes, Random(seed, attempt));
    const double score = total_score(graph, potentials, labels);
    if (attempt == 0 || score > best.score) best = {std::move(labels), score, best.bound};
  }
  return best;
}

}  // namespace terracut
