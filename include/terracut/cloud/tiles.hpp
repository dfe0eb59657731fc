#pragma once

#include <memory>
#include <span>

#include "terracut/cloud/model.hpp"

namespace terracut {

/// A tile holds about this many points with its overlap, which takes under 1 GB to classify.
inline constexpr std::size_t kTilePoints = 1'600'000;

/// How far from a point others still bear on its features.
double reach_of(const CloudModel& model);

/// Somewhere to put bytes aside.
class SpillFile {
 public:
  virtual ~SpillFile() = default;
  virtual void append(std::string_view bytes) = 0;
  virtual void read(std::size_t at, std::span<char> bytes) const = 0;
};

struct Tile {
  Cloud cloud;
  /// For each point, its number in the whole cloud, or -1 if it is here only as context.
  std::vector<std::int64_t> points;
};

/// A cloud that is taken in parts, in any order of points, and given back as tiles that overlap by a model's reach.
/// Only occupied places cost anything, so the extent does not matter.
class TiledCloud {
 public:
  using Place = std::array<std::int64_t, 3>;
  /// A box of buckets, with both ends included.
  struct Area {
    Place low, high;
    std::size_t points = 0;  ///< With its overlap.
  };

  /// Without a spill file, points stay in memory.
  explicit TiledCloud(const CloudModel& model, std::unique_ptr<SpillFile> spill_file = nullptr);

  /// The cloud's next points. Throws InputError if they lack an attribute that the model needs.
  void add(const Cloud& part);
  /// After those, points of its neighbours. Only the ones that lie near the cloud and outside it are kept.
  void add_context(const Cloud& part);

  /// Ends the adding. Throws InputError if no point is usable, or if an attribute is zero throughout.
  std::vector<Area> plan(std::size_t tile_points);
  Tile load(const Area& area) const;

  /// Of the cloud's own usable points.
  const Bounds& bounds() const { return bounds_; }

 private:
  /// Consecutive records in the spill file that lie in one bucket.
  struct Run {
    Place place;
    std::size_t first;
    std::uint32_t count;
    bool own;
  };

  Place place_of(const Position& position) const;
  void keep(const Cloud& part, bool own);
  void spill();

  const CloudModel& model_;
  std::unique_ptr<SpillFile> spill_file_;
  std::size_t record_size_;
  std::string waiting_;
  std::vector<Run> runs_;
  std::size_t spilled_ = 0;
  std::size_t added_ = 0;
  Bounds bounds_ = bounds_of({});
  std::vector<bool> measured_;
};

}  // namespace terracut
