#pragma once

#include "terracut/jobs/landscape.hpp"
#include "terracut/terrain/grid.hpp"

namespace terracut {

/// As likely to lie between 1 and 2 as between 10 and 20.
inline float any_scale(Random& random, float low, float high) { return low * std::pow(high / low, random.uniform()); }
inline bool chance(Random& random, float share) { return random.uniform() < share; }
/// 0 up to 0, and 1 from 1.
inline float ramp(float value) { return std::clamp(value, 0.0F, 1.0F); }

/// A place and a direction on the map.
struct Axes {
  float x, y, cosine, sine;

  static Axes any(float side_m, Random& random);
  float along(float at_x, float at_y) const { return (at_x - x) * cosine + (at_y - y) * sine; }
  float across(float at_x, float at_y) const { return (at_y - y) * cosine - (at_x - x) * sine; }
  Axes moved(float forward, float left) const {
    return {x + forward * cosine - left * sine, y + forward * sine + left * cosine, cosine, sine};
  }
  Axes turned() const { return {x, y, -sine, cosine}; }
};

/// Smooth random values from -1 to 1, which change over about a wavelength.
class SmoothNoise {
 public:
  SmoothNoise(float wavelength_m, Random& random);
  float operator()(float x, float y) const;

 private:
  Axes axes_;
  float frequency_;
  std::uint64_t seed_;
};

/// A bridge's deck, which is level with the ground at its ends.
struct Deck {
  Axes axes;
  float half_length, half_width, height, grade;
};

/// Bare ground, with its cliffs and earthworks.
class Landform {
 public:
  Landform(const LandscapeStyle& style, Random& random);

  float height_at(float x, float y) const;
  bool is_water(float x, float y) const;
  const std::vector<Deck>& decks() const { return decks_; }
  /// Makes a rectangle a plane, `rise_m` above the ground at its middle, with banks of that width around it.
  void level(const Axes& middle, float half_length, float half_width, float bank_m, float rise_m = 0, float grade = 0);

 private:
  static constexpr float kCellM = 0.5F;

  /// Calls `change(x, y, height)` for the cells within `radius` of a place.
  template <class Change>
  void edit(const Axes& middle, float radius, Change change);
  template <class Change>
  void edit(Change change);
  void add_hills(const LandscapeStyle& style, Random& random);
  void add_cliff(Random& random);
  void add_terraces(Random& random);
  void add_earthwork(Random& random);
  void add_platform(Random& random);
  void add_viaduct(Random& random);
  void add_mound(Random& random);

  float side_m_;
  Grid<float> heights_;
  Grid<std::uint8_t> water_;
  std::vector<Deck> decks_;
};

}  // namespace terracut
