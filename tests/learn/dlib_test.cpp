#include <dlib/graph.h>
#include <dlib/svm/structural_graph_labeling_trainer.h>
#include <gtest/gtest.h>

#include "learn/noisy_example.hpp"
#include "terracut/learn/learner.hpp"

namespace terracut {
namespace {

using Vector = dlib::matrix<double, 0, 1>;
using DlibGraph = dlib::graph<Vector, Vector>::kernel_1a;

Vector vector_of(const Features& features, std::size_t row) {
  return dlib::matrix_cast<double>(dlib::mat(features.row(row), features.dimension));
}

/// dlib has one node vector v and one edge vector e, and minimises (|v|^2 + |e|^2) / 2 + C * slack. We have one of each
/// for each class. Where the two classes are interchangeable, ours end as +-v / 2 and, with edge features doubled, as
/// e / 2 twice. Their squared norm is then dlib's regulariser, so both solve the same problem.
TEST(Learner, AgreesWithDlibOnTwoClasses) {
  constexpr int kNodes = 120;
  constexpr double kDlibPenalty = 0.5;
  Random random(1);
  std::vector<Graph::Edge> ring(kNodes);
  Example example = noisy_example(kNodes / 2, 1, 2, random);
  // A second half with opposite features and labels makes the two classes interchangeable.
  Features mirrored = example.scene.nodes;
  for (float& value : mirrored.values) value = -value;
  example.scene.nodes.append(mirrored);
  for (int node = 0; node < kNodes; ++node) {
    if (node < kNodes / 2) example.truth.push_back(1 - example.truth[node]);
    ring[node] = {node, (node + 1) % kNodes};
  }
  example.scene.graph = std::make_shared<Graph>(kNodes, ring);
  example.scene.edges = {.dimension = 1, .values = std::vector<float>(kNodes, 2)};

  dlib::array<DlibGraph> graphs(1);
  graphs[0].set_number_of_nodes(kNodes);
  for (int node = 0; node < kNodes; ++node) {
    graphs[0].node(node).data = vector_of(example.scene.nodes, node);
    graphs[0].add_edge(ring[node].from, ring[node].to);
    dlib::edge(graphs[0], ring[node].from, ring[node].to) = vector_of(example.scene.edges, node) / 2;
  }
  dlib::structural_graph_labeling_trainer<Vector> trainer;
  trainer.set_c(kDlibPenalty);
  trainer.set_epsilon(1e-4);
  const auto theirs = trainer.train(graphs, {{example.truth.begin(), example.truth.end()}});

  Learner learner(Network::untrained({2, 3, {}, 1}, 0));
  train_batch(learner, std::span(&example, 1), {.slack_penalty = kDlibPenalty * kNodes}, {.steps = 4000});
  const std::vector<float>& ours = learner.network().weights;
  for (int feature = 0; feature < 3; ++feature) {
    EXPECT_NEAR(ours[2 * feature + 1] - ours[2 * feature], theirs.get_node_weights()(feature), 0.02);
  }
  EXPECT_GT(theirs.get_edge_weights()(0), 0.2);
  EXPECT_NEAR(ours[6] + ours[7], theirs.get_edge_weights()(0), 0.02);
}

}  // namespace
}  // namespace terracut
