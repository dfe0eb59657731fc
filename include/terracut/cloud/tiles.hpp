#pragma once

#include <functional>
#include <memory>
#include <span>

#include "terracut/cloud/cloud.hpp"

namespace terracut {

/// Somewhere to put bytes aside.
class SpillFile {
 public:
  virtual ~SpillFile() = default;
  virtual void append(std::string_view bytes) = 0;
  virtual void read(std::size_t at, std::span<char> bytes) const = 0;
};

/// The mean of an attribute over the parts of a cloud.
struct AttributeSum {
  double sum = 0;
  double count = 0;

  void add(const Cloud& part, std::string_view name);
  /// NaN if no part measured it.
  double mean() const { return sum / count; }
};

/// How a TiledCloud sorts its points.
struct TileLayout {
  /// Points are kept in buckets of this size, and tiles are made of whole buckets.
  double bucket_m = 0;
  double bucket_height_m = 0;  ///< 0 for no limit.
  /// Neighbours' points are kept up to this far from the cloud.
  double context_m = 0;
  /// A point gets NaN for one that its file lacks.
  std::vector<std::string> attributes;
};

/// In points with the overlap, and in buckets.
struct TileLimits {
  std::size_t points = SIZE_MAX;
  std::int64_t side = 0;
  int overlap = 1;
};

struct Tile {
  Cloud cloud;
  /// For each point, its number. The cloud's own points come first, in the order in which they were added.
  std::vector<std::int64_t> points;
  /// 1 for each of the cloud's own points that lies in the tile's area. The rest are here only as context.
  std::vector<std::uint8_t> core;
};

/// A cloud that is taken in parts, in any order of points, and given back as overlapping tiles.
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
  explicit TiledCloud(TileLayout layout, std::unique_ptr<SpillFile> spill_file = nullptr);

  /// The cloud's next points.
  void add(const Cloud& part);
  /// Says that the points since the last call were one file's, and returns their bounds.
  Bounds end_file();
  /// After those, points of its neighbours. Only the ones that lie near the cloud and outside its files are kept.
  void add_context(const Cloud& part);

  /// Ends the adding. Throws InputError if no point is usable.
  std::vector<Area> plan(const TileLimits& limits);
  /// The usable points in an area, and within `overlap` buckets of it.
  Tile load(const Area& area, int overlap) const;
  /// The same in small parts, with no attributes.
  void for_each_part(const Area& area, int overlap, const std::function<void(const Tile&)>& visit) const;
  /// The buckets that a box touches.
  Area area_of(const Bounds& box) const { return {place_of(box.low), place_of(box.high)}; }

  const TileLayout& layout() const { return layout_; }
  /// Of the cloud's own usable points.
  const Bounds& bounds() const { return bounds_; }
  const Bounds& bounds_with_context() const { return all_bounds_; }
  /// For each attribute of the layout, over the cloud's own points. NaN if one of its files does not measure it.
  std::vector<double> attribute_means() const;
  /// Of the cloud's own points, usable or not.
  std::size_t size() const { return added_; }
  std::size_t size_with_context() const { return added_ + context_; }

 private:
  /// Consecutive records in the spill file that lie in one bucket.
  struct Run {
    Place place;
    std::size_t first;
    std::uint32_t count;
    bool own;
  };

  struct File {
    Bounds bounds;
    std::vector<AttributeSum> sums;  ///< For each attribute.
  };

  Place place_of(const Position& position) const;
  bool is_context(const Position& position) const;
  void keep(const Cloud& part, bool own);
  void spill();
  void read(const Area& area, int overlap, Tile& tile, const std::function<void()>& after_run) const;

  TileLayout layout_;
  std::unique_ptr<SpillFile> spill_file_;
  std::size_t record_size_;
  std::string waiting_;
  std::vector<Run> runs_;
  std::size_t spilled_ = 0;
  std::size_t added_ = 0;
  std::size_t context_ = 0;
  Bounds bounds_ = bounds_of({});
  Bounds all_bounds_ = bounds_;
  std::vector<File> files_;
};

}  // namespace terracut
