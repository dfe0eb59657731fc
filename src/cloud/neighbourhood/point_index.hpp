#pragma once

#include <memory>
#include <span>

#include "neighbourhood/geometry.hpp"

namespace terracut {

/// Nearest neighbours among points, which must outlive it. Any number of threads may search at once.
class PointIndex {
 public:
  static constexpr std::size_t kMostNeighbours = 512;

  explicit PointIndex(const Points& points);
  ~PointIndex();

  /// Fills `found`, nearest first, and returns the part that there were points for.
  std::span<int> nearest(const Vector& query, std::span<int> found) const;

 private:
  struct Tree;
  std::unique_ptr<Tree> tree_;
};

}  // namespace terracut
