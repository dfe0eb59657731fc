#pragma once

#include "terracut/base/progress.hpp"
#include "terracut/cut/graph_cut.hpp"
#include "terracut/cut/grid_cut.hpp"
#include "terracut/network/network.hpp"

namespace terracut {

/// Finds the best labelling by minimum cuts. It keeps its memory between calls, and serves one thread.
///
/// With two classes the result is exact, up to rounding potentials to 22 bits. With more it makes expansion moves
/// (Boykov, Veksler and Zabih, 2001): each cut lets any set of nodes change to one class. Huge values that stand for
/// hard constraints are noticed, and then it works in doubles, more slowly.
class Inference {
 public:
  Labels best_labels(const Graph& graph, const Potentials& potentials, const Progress& progress = {});

 private:
  Labels cut_grid(const Graph& graph, const Potentials& potentials, float scale);
  Labels expand_all(const Graph& graph, const Potentials& potentials, float scale, const Progress& progress);
  void find_movers(const Graph& graph, const Potentials& potentials, const Labels& labels, Label target);
  std::size_t expand(const Graph& graph, const Potentials& potentials, float scale, Label target, Labels& labels);

  GridCut grid_cut_;
  GridProblem grid_problem_;
  GraphCut graph_cut_;
  GraphProblem move_;
  std::vector<float> best_case_;  ///< For each node and class: its score, plus its rewards if all neighbours agree.
  std::vector<int> unsure_;       ///< The nodes that any move might change.
  std::vector<int> movers_;       ///< The nodes that a move might change.
  std::vector<int> mover_index_;  ///< Each node's place among them, or -1.
};

/// The same from any thread, with an Inference that the thread keeps.
Labels best_labels(const Graph& graph, const Potentials& potentials);

/// The cut whose source side is the best set of nodes to label 0, for two classes on a grid. Ties go to class 1.
void make_grid_problem(const Graph& grid, const Potentials& potentials, GridProblem& problem);

}  // namespace terracut
