#include "terracut/learn/histogram.hpp"

#include <algorithm>
#include <numeric>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

void check(const Histogram& histogram, const Features& nodes, std::size_t labels) {
  require(nodes.slots == 1 && histogram.counts.size() == static_cast<std::size_t>(nodes.dimension) * histogram.classes,
          "the features do not fit the histogram");
  require(labels == nodes.rows(), "{} labels for {} nodes", labels, nodes.rows());
}

Label draw_among_best(std::span<const std::uint64_t> bin, const std::vector<std::uint64_t>& totals, Random& random) {
  const std::uint64_t most = std::ranges::max(bin);
  Label chosen = kNoLabel;
  std::uint64_t seen = 0;
  for (std::size_t k = 0; k < bin.size(); ++k) {
    if (bin[k] != most || totals[k] == 0) continue;
    seen += totals[k];
    if (random.below(seen) < totals[k]) chosen = static_cast<Label>(k);
  }
  return chosen;
}

}  // namespace

Histogram Histogram::empty(int bins, int classes) {
  return {classes, std::vector<std::uint64_t>(static_cast<std::size_t>(bins) * classes)};
}

void Histogram::add(const Features& nodes, const Labels& truth) {
  check(*this, nodes, truth.size());
  for (std::size_t node = 0; node < truth.size(); ++node) {
    if (truth[node] < classes) ++counts.at(nodes.positions[node] * classes + truth[node]);
  }
}

Labels Histogram::predict(const Features& nodes, Random random) const {
  check(*this, nodes, nodes.rows());
  std::vector<std::uint64_t> totals(classes);
  for (std::size_t at = 0; at < counts.size(); ++at) totals[at % classes] += counts[at];
  Labels of_bin;
  for (std::size_t start = 0; start < counts.size(); start += classes) {
    of_bin.push_back(draw_among_best(std::span(counts).subspan(start, classes), totals, random));
  }
  Labels labels(nodes.rows());
  std::ranges::transform(nodes.positions, labels.begin(), [&](std::uint16_t bin) { return of_bin.at(bin); });
  return labels;
}

std::vector<float> Histogram::confidence(const Features& nodes, const Labels& labels) const {
  check(*this, nodes, labels.size());
  std::vector<float> shares(labels.size());
  for (std::size_t node = 0; node < labels.size(); ++node) {
    if (labels[node] >= classes) continue;
    const std::uint64_t* bin = &counts.at(nodes.positions[node] * classes);
    shares[node] = static_cast<float>(bin[labels[node]]) / static_cast<float>(1 + std::reduce(bin, bin + classes));
  }
  return shares;
}

}  // namespace terracut
