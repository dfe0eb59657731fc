#include "demo/landscape/cover.hpp"
#include "terracut/cloud/asprs.hpp"

namespace terracut {
namespace {

/// Flies a lidar over the land and its cover.
class Flight {
 public:
  Flight(const LandscapeStyle& style, const Landform& land, const Cover& cover, Random& random)
      : style_(style),
        land_(land),
        cover_(cover),
        random_(random),
        herbs_(style.undergrowth_share * random.uniform(0.3F, 1.4F), any_scale(random, 5, 50), random),
        herb_heights_(any_scale(random, 1.5F, 6), random),
        herb_m_(any_scale(random, 0.25F, 1.8F)),
        herb_opacity_(random.uniform(0.25F, 0.92F)),
        dead_zone_m_(any_scale(random, 0.4F, 3)),
        water_returns_(random.uniform(-0.3F, 0.3F)),
        leaf_depth_(style.penetration == 0 ? 0.15F : any_scale(random, style.evergreen ? 0.06F : 0.4F, 1)),
        repeats_(chance(random, 0.25F) && style.pulses_per_m2 < 3 ? random.uniform(0.2F, 1) : 0),
        gaps_(random.uniform(-0.4F, 0.25F), 60, random) {}

  /// Scan lines over the whole scene, or over a band of it where two strips overlap.
  void scan_strip(float pulses_per_m2, float half_width) {
    const float side = style_.side_m;
    const Axes path = Axes::any(side, random_);
    const float stretch = any_scale(random_, 1, 2.2F);
    const float line_gap = stretch / std::sqrt(pulses_per_m2);
    const float pulse_gap = 1 / (line_gap * pulses_per_m2);
    const float jitter = any_scale(random_, 0.1F, 1);
    const float bias = 0.7F * style_.noise_m * random_.normal();
    const int lines = static_cast<int>(1.42F * side / line_gap);
    const int pulses = static_cast<int>(std::min(half_width, 1.42F * side) / pulse_gap);
    for (int line = -lines; line <= lines; ++line) {
      const float phase = random_.uniform();
      for (int pulse = -pulses; pulse <= pulses; ++pulse) {
        const Axes aim = path.moved(line * line_gap, (pulse + phase) * pulse_gap);
        if (!is_inside(aim.x, aim.y) || gaps_.at(aim.x, aim.y) > 0.5F) continue;
        const float x = aim.x + jitter * line_gap * random_.uniform(-1, 1);
        fire(x, aim.y + jitter * line_gap * random_.uniform(-1, 1), bias);
      }
    }
  }

  /// Slanting pulses also meet walls and trunks.
  void scan_uprights() {
    const float per_m2 = style_.pulses_per_m2 * any_scale(random_, 0.01F, 0.25F);
    const auto times = [&](float area) { return static_cast<int>(area * per_m2 + random_.uniform()); };
    for (const Solid& solid : cover_.solids()) {
      if (solid.code == asprs::kBridge) continue;
      const float height = std::max(0.0F, solid.eaves - land_.height_at(solid.axes.x, solid.axes.y));
      for (int left = times(4 * (solid.half_length + solid.half_width) * height); left > 0; --left) {
        const float along = random_.uniform(-1, 1);
        const float side = chance(random_, 0.5F) ? 1.01F : -1.01F;
        const Axes at = chance(random_, 0.5F) ? solid.axes.moved(along * solid.half_length, side * solid.half_width)
                                              : solid.axes.moved(side * solid.half_length, along * solid.half_width);
        add_upright(at.x, at.y, solid.eaves, solid.code);
      }
    }
    for (const Crown& crown : cover_.crowns()) {
      for (int left = times(0.1F * crown.radius * crown.depth); left > 0; --left)
        add_upright(crown.x + random_.uniform(-0.2F, 0.2F), crown.y, crown.top, asprs::kHighVegetation);
    }
  }

  /// Single points far off, and small clusters below the ground, as reflections give.
  void add_strays() {
    const std::size_t count = result_.heights_m.size();
    for (int left = static_cast<int>(style_.stray_share * static_cast<float>(count)); left > 0;) {
      const Position near = result_.scan.cloud.positions[random_.below(count)];
      const bool low = chance(random_, 0.7F);
      const float offset = low ? -any_scale(random_, 1.5F, 40) : random_.uniform(50, 120);
      const int cluster =
          low && style_.built_share > 0.2F && chance(random_, 0.06F) ? static_cast<int>(any_scale(random_, 2, 60)) : 1;
      const float spread = std::sqrt(static_cast<float>(cluster) / style_.pulses_per_m2);
      for (int member = 0; member < cluster; ++member, --left) {
        const float x = static_cast<float>(near[0]) + spread * random_.uniform(-1, 1);
        const float y = static_cast<float>(near[1]) + spread * random_.uniform(-1, 1);
        add(x, y, land_.height_at(x, y) + offset * random_.uniform(0.95F, 1.05F),
            low ? asprs::kLowNoise : asprs::kHighNoise);
      }
    }
  }

  /// A pulse that glances off a glass front comes back late, and seems to be far below the street.
  void add_reflections() {
    for (const Solid& solid : cover_.solids()) {
      if (solid.code != asprs::kBuilding || solid.half_length < 4 || !chance(random_, 0.15F)) continue;
      const float depth = any_scale(random_, 2, 35);
      const float scatter = any_scale(random_, 0.005F, 0.5F);
      const float width = random_.uniform(1, 7);
      const float count = solid.half_length * width * style_.pulses_per_m2 * any_scale(random_, 0.03F, 0.7F);
      for (int left = static_cast<int>(count); left > 0; --left) {
        const float along = solid.half_length * random_.uniform(-1, 1);
        const Axes at = solid.axes.moved(along, solid.half_width + width * random_.uniform(-0.5F, 0.5F));
        add(at.x, at.y, land_.height_at(at.x, at.y) - depth * (1 + scatter * random_.uniform(-1, 1)), asprs::kLowNoise);
      }
    }
  }

  Landscape take() { return std::move(result_); }

 private:
  bool is_inside(float x, float y) const { return std::min(x, y) >= 0 && std::max(x, y) < style_.side_m; }

  void add(float x, float y, float z, Code code) {
    if (!is_inside(x, y)) return;
    const float height = z - land_.height_at(x, y);
    // An error across the map is one in height, on a slope.
    const auto error = [&] { return 2 * (random_.uniform() + random_.uniform() + random_.uniform() - 1.5F); };
    const auto shaken = [&](float value) { return std::clamp(value + style_.drift_m * error(), 0.0F, style_.side_m); };
    result_.scan.cloud.positions.push_back({shaken(x), shaken(y), z + style_.noise_m * error()});
    result_.scan.codes.push_back(code == asprs::kHighVegetation ? asprs::VegetationBands().code_at(height) : code);
    result_.heights_m.push_back(height);
  }

  void add_upright(float x, float y, float top, Code code) {
    const float ground = land_.height_at(x, y);
    const float z = ground + (top - ground) * random_.uniform();
    const auto roof = cover_.roof_at(x, y);
    if (z > (roof ? roof->first : ground)) add(x, y, z, code);
  }

  void fire(float x, float y, float bias) {
    const float ground = land_.height_at(x, y);
    const auto roof = cover_.roof_at(x, y);
    const bool covered = roof && roof->first > ground;
    const float floor = covered ? roof->first : ground;
    float last = HUGE_VALF;
    // Whether the pulse goes on.
    const auto passes = [&](float z) {
      if (z <= floor || z > last - dead_zone_m_) return true;
      add(x, y, last = z, asprs::kHighVegetation);
      return chance(random_, style_.penetration);
    };
    for (const int index : cover_.crowns_near(x, y)) {
      const Crown& crown = cover_.crowns()[index];
      const std::optional<float> top = crown.top_at(x, y);
      if (!top) continue;
      const float bottom = crown.top - crown.depth;
      float z = *top;
      float opacity = crown.opacity;
      while (chance(random_, opacity)) {
        opacity *= 0.6F;
        const float into = random_.uniform();
        z -= (z - bottom) * into * into * leaf_depth_;
        if (!passes(z)) return;
      }
    }
    if (!covered && land_.is_water(x, y)) {
      if (chance(random_, water_returns_)) add(x, y, ground, asprs::kWater);
      return;
    }
    if (const float herbs = covered ? 0 : herbs_.at(x, y); chance(random_, herbs * herb_opacity_)) {
      if (!passes(ground + herb_m_ * (0.6F + 0.5F * herb_heights_(x, y)) * random_.uniform(0.1F, 1))) return;
    }
    if (floor > last - dead_zone_m_) return;
    for (int left = chance(random_, repeats_) ? 2 : 1; left > 0; --left)
      add(x, y, floor + bias, covered ? roof->second : asprs::kGround);
  }

  const LandscapeStyle& style_;
  const Landform& land_;
  const Cover& cover_;
  Random& random_;
  Patchwork herbs_;
  SmoothNoise herb_heights_;
  float herb_m_;
  float herb_opacity_;
  float dead_zone_m_;  ///< A lidar cannot tell two returns apart that are nearer than this.
  float water_returns_;
  float leaf_depth_;  ///< How far into a crown its returns may lie, as a share of its depth.
  float repeats_;     ///< Old sensors list a hard surface twice, as a first and a last return.
  Patchwork gaps_;    ///< Where there is no data.
  Landscape result_;
};

}  // namespace

LandscapeStyle LandscapeStyle::any(float pulses, Random& random) {
  LandscapeStyle style;
  style.pulses_per_m2 = chance(random, 0.08F) ? any_scale(random, 30, 200) : any_scale(random, 0.13F, 30);
  style.side_m =
      std::clamp(std::sqrt(pulses / style.pulses_per_m2), 24.0F, style.pulses_per_m2 < 0.5F ? 300.0F : 190.0F) *
      random.uniform(0.6F, 1);
  style.noise_m = any_scale(random, 0.012F, 0.06F) * (style.pulses_per_m2 < 2 ? 2.0F : 1.0F);
  style.drift_m = any_scale(random, 0.04F, 0.2F) / std::pow(style.pulses_per_m2, 0.4F);
  style.penetration = chance(random, 0.1F) ? 0 : any_scale(random, 0.1F, 0.8F);
  style.stray_share = chance(random, 0.55F) ? 0 : any_scale(random, 1e-4F, 2e-3F);

  const bool town = chance(random, 0.5F);
  const float steepness = town                   ? any_scale(random, 0.01F, 0.45F)
                          : chance(random, 0.5F) ? random.uniform(0.3F, 0.9F)
                                                 : any_scale(random, 0.03F, 0.4F);
  style.tilt = steepness * random.uniform(0, 1.1F);
  style.hills = steepness * random.uniform(0.2F, 0.9F);
  style.roughness = town ? any_scale(random, 0.004F, 0.05F) : any_scale(random, 0.015F, 0.16F);
  style.cliffs = chance(random, 0.4F) ? 1 + static_cast<int>(random.below(2)) : 0;
  style.platforms = static_cast<int>(style.side_m * style.side_m * random.uniform(0, town ? 6e-4F : 1e-4F));
  style.earthworks = static_cast<int>(random.below(town ? 5 : 3));

  style.built_share = town ? random.uniform(0.3F, 1.2F) : random.uniform(-0.3F, 0.25F);
  style.building_m =
      std::min(style.side_m / 2, chance(random, 0.55F) ? random.uniform(8, 20) : any_scale(random, 20, 90));
  style.wooded_share = town ? random.uniform(0.01F, 0.45F) : random.uniform(0.2F, 1.4F);
  style.undergrowth_share = town ? random.uniform(0.01F, 0.4F) : random.uniform(0.05F, 1.2F);
  if (style.pulses_per_m2 < 0.6F) style.undergrowth_share *= random.uniform(0.1F, 1);
  if (!town && style.pulses_per_m2 > 1.5F && chance(random, 0.4F)) {
    style.evergreen = true;
    style.penetration = any_scale(random, 0.08F, 0.5F);
    style.wooded_share = random.uniform(0.4F, 1.4F);
    style.undergrowth_share = random.uniform(0.7F, 1.5F);
  }
  return style;
}

Landscape generate_landscape(const LandscapeStyle& style, std::uint64_t seed) {
  Random random(seed);
  Landform land(style, random);
  const Cover cover(style, land, random);
  Flight flight(style, land, cover, random);
  flight.scan_strip(0.8F * style.pulses_per_m2, HUGE_VALF);
  flight.scan_strip(0.8F * style.pulses_per_m2, style.side_m * random.uniform(0, 0.3F));
  flight.scan_uprights();
  flight.add_strays();
  if (style.stray_share > 0 && style.built_share > 0.3F) flight.add_reflections();
  return flight.take();
}

}  // namespace terracut
