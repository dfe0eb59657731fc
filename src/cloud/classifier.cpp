#include "terracut/cloud/classifier.hpp"

#include <tbb/parallel_invoke.h>

#include <numeric>

#include "describer.hpp"
#include "terracut/base/error.hpp"
#include "terracut/network/inference.hpp"
#include "terracut/network/relaxation.hpp"

namespace terracut {
namespace {

std::vector<float> score_nodes(const CloudModel& model, const Describer& describer, std::size_t count) {
  constexpr std::size_t kBlock = 256;
  std::vector<float> scores(count * model.codes.size());
  tbb::parallel_for(std::size_t{0}, count, kBlock, [&](std::size_t first) {
    std::vector<int> block(std::min(kBlock, count - first));
    std::iota(block.begin(), block.end(), first);
    Features features = describer.describe_nodes(block);
    adapt_features(model, features);
    std::vector<float> of_block;
    model.network.score_nodes(features, of_block);
    std::ranges::copy(of_block, &scores[first * model.codes.size()]);
  });
  return scores;
}

ScanNetwork network_of_scan(const Scan& scan, const CloudModel& model, bool with_edges) {
  Nodes nodes = Nodes::of(scan, model.voxel_size);
  ScanNetwork network{.potentials = {.classes = model.network.shape.classes}};
  std::unique_ptr<Describer> describer;
  tbb::parallel_invoke(
      [&] {
        network.graph =
            std::make_shared<Graph>(nodes.size(), with_edges ? join_nodes(nodes) : std::vector<Graph::Edge>());
      },
      [&] {
        describer = make_describer(nodes, model);
        network.potentials.scores = score_nodes(model, *describer, nodes.size());
      });
  model.network.reward_edges(describer->describe_edges(network.graph->edges()), network.potentials.rewards);

  network.node_of_point = std::move(nodes.cells.of_item);
  return network;
}

std::vector<std::string> strangeness_of(const Scan& scan, const CloudModel& model) {
  constexpr double kMeanShift = 2;
  std::vector<std::string> warnings;
  if (std::string warning = spacing_warning(scan, model); !warning.empty()) warnings.push_back(std::move(warning));
  for (std::size_t column = 0; column < model.attributes.size(); ++column) {
    double sum = 0;
    double squares = 0;
    for (std::size_t point = 0; point < scan.points.size(); ++point) {
      const double value = scan.attributes.row(point)[column];
      sum += value;
      squares += value * value;
    }
    const double mean = sum / static_cast<double>(scan.points.size());
    const double variance = squares / static_cast<double>(scan.points.size()) - mean * mean;
    if (std::abs(mean) > kMeanShift || variance > 16 || (variance < 0.01 && std::abs(mean) > 0.8)) {
      warnings.push_back(fmt::format("its {} lies far from that in training, whose mean was {:.4g}",
                                     model.attributes[column].name, model.attributes[column].mean));
    }
  }
  return warnings;
}

}  // namespace

Classifier::Classifier(CloudModel model, const ClassifierOptions& options)
    : model_(std::move(model)), options_(options) {
  model_.network.validate();
  require(std::ssize(model_.codes) == model_.network.shape.classes && std::ranges::min(model_.codes) >= 0,
          "the model's codes do not fit its network");
  require(model_.voxel_size > 0 && std::isfinite(model_.voxel_size), "the model has no voxel size");
  if (model_.network.shape.edge_features == 0) options_.inference = InferenceMethod::kNone;
}

ScanNetwork Classifier::network_of(const Cloud& cloud) const {
  return network_of_scan(scan_of(cloud, model_), model_, options_.inference != InferenceMethod::kNone);
}

Classification Classifier::classify(const Cloud& cloud) const {
  const Scan scan = scan_of(cloud, model_);
  const auto [graph, potentials, node_of_point] =
      network_of_scan(scan, model_, options_.inference != InferenceMethod::kNone);

  Classification result{.warnings = strangeness_of(scan, model_)};
  Labels labels;
  if (options_.inference == InferenceMethod::kLp) {
    Relaxation relaxation = solve_relaxation(*graph, potentials, options_.seed);
    labels = std::move(relaxation.labels);
    result.proof = {relaxation.score, relaxation.bound};
  } else {
    labels = Inference().best_labels(*graph, potentials);
  }

  const std::vector<float> confidence = confidence_of(potentials, labels);
  for (const int node : node_of_point) {
    result.codes.push_back(node < 0 ? kNoCode : model_.codes[labels[node]]);
    result.confidence.push_back(node < 0 ? 0 : confidence[node]);
  }
  return result;
}

}  // namespace terracut
