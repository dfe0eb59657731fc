#pragma once

#include <map>
#include <optional>

#include "terracut/cloud/cloud.hpp"

namespace terracut {

/// Finds the small squares of a classified cloud whose labels would teach a model most: those that it is unsure of, and
/// that are unlike each other.
class Suggestions {
 public:
  struct Square {
    double west, south;
    double doubt;  ///< One less the mean confidence there.
  };

  explicit Suggestions(double side) : side_(side) {}

  void add(const Position& position, Code code, float confidence);
  /// Best first. No two touch.
  std::vector<Square> choose(std::size_t count) const;

  double side() const { return side_; }
  bool holds(const Square& square, const Position& position) const;

 private:
  using Key = std::pair<double, double>;
  struct Tally {
    double points = 0;
    double doubt = 0;
    std::map<Code, double> doubt_by_class;

    /// The share of doubt that falls on the same classes.
    double likeness_to(const Tally& other) const;
  };

  Key key_of(const Position& position) const;

  double side_;
  std::map<Key, Tally> tallies_;
};

}  // namespace terracut
