#pragma once

#include <functional>
#include <map>

#include "terracut/base/random.hpp"
#include "terracut/cloud/cloud.hpp"

namespace terracut {

/// Gives all parts of one cloud to its argument, in order.
using CloudReader = std::function<void(const std::function<void(const LabelledCloud&)>&)>;

/// Chooses what to train on from more labelled points than fit in memory: squares around labelled points, half of them
/// drawn evenly and half from each class in turn. Each cloud is read once to choose, and again if a square lies in it.
class Excerpts {
 public:
  /// Training takes clouds whole up to these sizes.
  static constexpr std::size_t kMostPoints = 4'000'000;
  static constexpr std::size_t kMostPointsEach = 1'500'000;

  /// For clouds that are in memory: themselves, or their excerpts.
  static std::vector<LabelledCloud> where_needed(std::vector<LabelledCloud> clouds, std::uint64_t seed);
  /// `points` is of this cloud and all before it. A mesh is never cut up.
  static bool are_needed(std::size_t points, std::size_t own_points, bool mesh) {
    return !mesh && (points > kMostPoints || own_points > kMostPointsEach);
  }

  explicit Excerpts(std::uint64_t seed, std::size_t most_points = kMostPoints);

  void survey(std::size_t cloud, const CloudReader& read);
  /// After all are surveyed. Returns the cloud's excerpts, which share no points.
  std::vector<LabelledCloud> take(std::size_t cloud, const CloudReader& read) const;

 private:
  struct Square {
    std::uint64_t lot;  ///< The lowest are chosen.
    std::size_t cloud;
    Position middle;
    double half_side = 0;

    double distance_to(const Position& position) const;
  };

  std::vector<Square> chosen() const;

  std::uint64_t seed_;
  std::size_t square_points_;
  /// The best so far of each class, in order.
  std::map<Code, std::vector<Square>> candidates_;
};

}  // namespace terracut
