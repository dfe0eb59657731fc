#pragma once

#include "terracut/base/progress.hpp"
#include "terracut/cloud/tiles.hpp"
#include "terracut/terrain/raster.hpp"

namespace terracut {

/// Heights of a terrain less the true ones.
struct HeightErrors {
  /// An error beyond this is a blunder.
  static constexpr float kBlunderM = 0.5F;

  std::size_t count = 0;
  std::size_t blunders = 0;
  double sum = 0;
  double squares = 0;
  double largest = 0;  ///< In size.

  void add(double error_m);
  void add(const HeightErrors& other);
  double mean() const;
  double rmse() const;
};

/// Measures the triangulated surface through some ground points against reference points. It works in tiles, so with a
/// spill file its memory does not depend on their number.
class TerrainComparison {
 public:
  explicit TerrainComparison(std::unique_ptr<SpillFile> spill_file = nullptr);

  /// Add all of the reference before any of the ground.
  void add_reference(std::vector<Position> positions);
  void add_ground(std::vector<Position> positions);
  Bounds bounds() const { return cloud_.bounds(); }

  /// Against the surface through the reference, on a 1 m grid, wherever a reference point lies within 3 m.
  Raster errors_on_grid(const Progress& progress = {});
  /// At each reference point. NaN where no ground lies within 10 m.
  std::vector<float> errors_at_reference(const Progress& progress = {});

 private:
  struct Pair;
  void for_each_tile(const std::function<void(const Pair&)>& visit, const Progress& progress);

  TiledCloud cloud_;
  std::size_t reference_points_ = 0;
};

}  // namespace terracut
