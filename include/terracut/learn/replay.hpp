#pragma once

#include "terracut/base/random.hpp"
#include "terracut/learn/slack.hpp"

namespace terracut {

/// A bounded, even sample of the nodes that a learner has seen, with a separate store for each class. Learning from it
/// beside new nodes keeps what was learned before.
struct Replay {
  std::vector<Features> rows;          ///< For each class.
  std::vector<std::uint64_t> offered;  ///< Likewise.

  /// Keeps at most `capacity` rows of each class. The oldest fade once `horizon` rows have been offered, so that the
  /// memory never closes to new ones.
  void offer(const Features& nodes, const Labels& truth, std::size_t capacity, std::size_t horizon, Random& random);
  /// Adds `count` random rows of each class that it has.
  void draw(std::size_t count, Random& random, Features& nodes, Labels& truth) const;
};

}  // namespace terracut
