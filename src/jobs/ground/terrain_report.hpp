#pragma once

#include "terracut/cloud/ground.hpp"
#include "terracut/io/crs.hpp"

namespace terracut {

/// The names of the figures that judge a terrain with no truth, in the order of summary.csv.
namespace terrain_figures {
inline constexpr const char* kDoubt = "doubt";
inline constexpr const char* kSpikes = "spikes";
inline constexpr const char* kPits = "pits";
inline constexpr const char* kSteps = "steps";
inline constexpr const char* kVoidShare = "void_share";
inline constexpr const char* kGroundDensity = "ground_per_m2";
inline constexpr const char* kResolution = "resolution_m";
inline constexpr std::array kAll = {kDoubt, kSpikes, kPits, kSteps, kVoidShare, kGroundDensity, kResolution};
}  // namespace terrain_figures

/// The checks on one file's part of a terrain. The cloud and the terrain must outlive it.
class TerrainReport {
 public:
  TerrainReport(const TiledCloud& cloud, const Terrain& terrain, const Bounds& bounds);

  const std::map<std::string, double>& figures() const { return figures_; }
  /// Places are given in the file's units.
  std::string as_html(const std::string& name, const Units& units) const;

 private:
  /// The largest suspects that lie apart, or else the middle.
  std::vector<Position> worst_places() const;

  const TiledCloud& cloud_;
  const Terrain& terrain_;
  Bounds bounds_;
  std::vector<Suspect> suspects_;  ///< Largest first.
  std::map<std::string, double> figures_;
};

Window window_of(const Bounds& bounds, const Raster& raster);

}  // namespace terracut
