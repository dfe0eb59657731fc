#pragma once

/// What people really label: a few patches, or pieces that they cut out in a viewer.

#include <unordered_map>

#include "terracut/base/progress.hpp"
#include "terracut/cloud/cloud.hpp"

namespace terracut {

/// Labelled pieces that were cut out of a cloud, whose points are found again by their positions.
class Pieces {
 public:
  /// A copy's point may have moved by this much, through rounding.
  static constexpr double kToleranceM = 0.01;

  /// Takes the points that have a code.
  void add(const LabelledCloud& piece);
  /// Gives each point the code of the piece's point at its place, or kNoCode.
  void label(LabelledCloud& part);

  std::size_t size() const { return points_.size(); }
  /// How many of the pieces' points no call of label() has found.
  std::size_t unmatched() const;

 private:
  struct Point {
    Position position;
    Code code;
    bool matched = false;
  };

  std::vector<Point> points_;
  std::unordered_multimap<std::uint64_t, std::size_t> by_cell_;
};

/// Whether the points with that code are simply those that nobody has labelled yet. That is so if the other codes
/// cover little of the cloud's ground. Where the code means "not ground", as in a forest, they are all over it.
bool is_background(const LabelledCloud& scan, Code code, const Progress& progress = {});

/// Whether the cloud is only small pieces of one class each, with nothing around them to learn from.
bool is_loose_pieces(const LabelledCloud& scan);

}  // namespace terracut
