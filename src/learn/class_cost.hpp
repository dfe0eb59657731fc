#pragma once

#include <algorithm>
#include <array>

#include "terracut/base/error.hpp"
#include "terracut/learn/slack.hpp"

namespace terracut {

/// How much each node and edge of an example weighs in its slack. What is unlabelled weighs nothing.
///
/// Weighing a node's whole term, rather than widening its margin, keeps every class at the same unit margin.
class ClassCost {
 public:
  ClassCost(const ClassCosts& costs, int classes, const Graph& graph, const Labels& truth) {
    require(costs.empty() || std::ssize(costs) == classes, "{} costs for {} classes", costs.size(), classes);
    require(truth.size() == graph.nodes(), "{} labels for {} nodes", truth.size(), graph.nodes());
    Label highest = 0;  // One more than each label, so that kNoLabel wraps to 0.
    for (const Label label : truth) highest = std::max(highest, static_cast<Label>(label + 1));
    require(highest <= classes, "label {} of {} classes", highest - 1, classes);
    for (int k = 0; k < classes; ++k) table_[k] = costs.empty() ? 1 : costs[k];
  }

  float of_node(Label truth) const { return table_[truth]; }
  float of_edge(Label a, Label b) const { return a == kNoLabel || b == kNoLabel ? 0 : (table_[a] + table_[b]) / 2; }

 private:
  std::array<float, kNoLabel + 1> table_{};
};

}  // namespace terracut
