#pragma once

#include "features/describer.hpp"
#include "terracut/learn/learner.hpp"

namespace terracut {

/// A training cloud, with a class index for each point.
struct Source {
  Scan scan;
  Labels labels;
  std::vector<std::uint8_t> held_out;
  Levels levels;
};

std::vector<std::size_t> count_classes(std::span<const Source> sources, const CloudModel& model);

/// Examples whose labels can be shown whole, or with the held-out part hidden.
struct Samples {
  std::vector<Example> examples;
  std::vector<Labels> whole_truths;
  std::size_t drawn_from = 0;  ///< Labelled points, in all copies.

  /// They start out hidden.
  void reveal_held_out();
};

/// One example of independent nodes: at most about `most`, with rare classes drawn more often, by `balance` as in
/// balancing_costs. With `augment`, they come from many turned, mirrored and resized copies of each scan.
Samples draw_nodes(std::span<const Source> sources, const CloudModel& model, std::size_t most, double balance,
                   bool augment, std::uint64_t seed, const Progress& progress);

/// Compact parts of the scans with their edges, at most about `most` nodes in all.
Samples draw_patches(std::span<const Source> sources, const CloudModel& model, std::size_t most, bool augment,
                     std::uint64_t seed, const Progress& progress);

/// Halves the items along their longest side, again and again, until no block has more than `most`.
std::vector<std::vector<int>> split_into_blocks(const Points& points, std::vector<int> items, std::size_t most);

}  // namespace terracut
