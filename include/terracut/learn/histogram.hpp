#pragma once

#include "terracut/base/random.hpp"
#include "terracut/network/network.hpp"

namespace terracut {

/// The baseline of Vernaza, Taskar and Lee (2008): each bin takes the class that it has been seen with most.
/// Nodes have indicator features with one slot.
struct Histogram {
  int classes = 0;
  std::vector<std::uint64_t> counts;  ///< For each bin, one for each class.

  static Histogram empty(int bins, int classes);
  void add(const Features& nodes, const Labels& truth);
  /// A bin's tie is drawn by the overall frequency of the tied classes. With no counts at all, all is kNoLabel.
  Labels predict(const Features& nodes, Random random) const;
  /// The share of each node's bin that its label has.
  std::vector<float> confidence(const Features& nodes, const Labels& labels) const;
};

}  // namespace terracut
