#pragma once

#include <optional>

#include "demo/landscape/landform.hpp"

namespace terracut {

/// A part of a building, a vehicle, a wall or a deck: a rectangle with a roof.
struct Solid {
  Axes axes;
  float half_length, half_width;
  float eaves;  ///< The height of the roof's edge.
  Code code;
  float pitch = 0;  ///< Up to a ridge along its length.
  float grade = 0;  ///< Along its length.
  bool hipped = false;

  std::optional<float> top_at(float x, float y) const;
};

/// The foliage of a tree or a shrub.
struct Crown {
  float x, y, radius, top, depth;
  float opacity;  ///< The chance that a pulse through it gives a return.
  bool conical;

  std::optional<float> top_at(float at_x, float at_y) const;
};

/// All that stands on the ground.
class Cover {
 public:
  /// Levels the ground around some buildings.
  Cover(const LandscapeStyle& style, Landform& land, Random& random);

  const std::vector<Solid>& solids() const { return solids_; }
  const std::vector<Crown>& crowns() const { return crowns_; }
  /// The height and code of the highest roof at a place.
  std::optional<std::pair<float, Code>> roof_at(float x, float y) const;
  /// Those that may reach a place, highest first.
  const std::vector<int>& crowns_near(float x, float y) const { return plot_at(x, y).crowns; }

 private:
  static constexpr float kPlotM = 4;
  struct Plot {
    std::vector<int> solids, crowns;
  };

  const Plot& plot_at(float x, float y) const;
  void list(std::vector<int> Plot::* kind, int index, float x, float y, float radius);
  void add(const Solid& solid);
  void add_town(const LandscapeStyle& style, Landform& land, Random& random);
  void add_building(const Axes& axes, float length, Landform& land, Random& random);
  void add_clutter(const Axes& axes, const Landform& land, Random& random);
  void add_woods(const LandscapeStyle& style, const Landform& land, Random& random);

  std::vector<Solid> solids_;
  std::vector<Crown> crowns_;
  Grid<Plot> plots_;
};

/// Patches that cover about a share of the map.
class Patchwork {
 public:
  Patchwork(float share, float patch_m, Random& random) : share_(share), noise_(patch_m, random) {}
  /// 1 within a patch, and falling to 0 at its edge.
  float at(float x, float y) const { return share_ > 0 ? ramp(5 * (noise_(x, y) + 1.7F * (share_ - 0.5F)) + 0.5F) : 0; }

 private:
  float share_;
  SmoothNoise noise_;
};

}  // namespace terracut
