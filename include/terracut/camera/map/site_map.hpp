#pragma once

#include <map>

#include "terracut/camera/ground_map.hpp"

namespace terracut {

/// All that a run has seen, in the world. Each cell keeps the last that was measured of it. What is only inferred is
/// left out. It takes a byte for each cell that was seen.
class SiteMap {
 public:
  void add(const ElevationMap& memory, const cv::Affine3d& world_from_memory);

  /// Nothing if nothing was seen. Its cells grow by a whole factor if it would be over 4,000 of them across.
  std::optional<GroundMap> map() const;

 private:
  static constexpr int kTileSide = 64;
  using Place = std::array<std::int64_t, 2>;

  double resolution_m_ = 0;
  std::map<Place, cv::Mat1b> tiles_;
};

}  // namespace terracut
