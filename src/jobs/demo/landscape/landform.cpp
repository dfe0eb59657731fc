#include "demo/landscape/landform.hpp"

namespace terracut {

Axes Axes::any(float side_m, Random& random) {
  const float angle = random.uniform(0, 2 * std::numbers::pi_v<float>);
  return {random.uniform(0, side_m), random.uniform(0, side_m), std::cos(angle), std::sin(angle)};
}

SmoothNoise::SmoothNoise(float wavelength_m, Random& random)
    : axes_(Axes::any(wavelength_m, random)), frequency_(1 / wavelength_m), seed_(random.bits()) {}

float SmoothNoise::operator()(float x, float y) const {
  constexpr float kPositive = 4096;
  const float u = axes_.along(x, y) * frequency_ + kPositive;
  const float v = axes_.across(x, y) * frequency_ + kPositive;
  const auto column = static_cast<std::uint64_t>(static_cast<int>(u));
  const auto row = static_cast<std::uint64_t>(static_cast<int>(v));
  const auto corner = [&](int right, int up) {
    return static_cast<float>(static_cast<std::int32_t>(Random::mix(seed_ + ((column + right) << 20U) + row + up))) *
           0x1p-31F;
  };
  const auto blend = [](float from, float to, float by) { return from + (to - from) * by * by * (3 - 2 * by); };
  const float across = u - static_cast<float>(static_cast<int>(u));
  return blend(blend(corner(0, 0), corner(1, 0), across), blend(corner(0, 1), corner(1, 1), across),
               v - static_cast<float>(static_cast<int>(v)));
}

template <class Change>
void Landform::edit(const Axes& middle, float radius, Change change) {
  heights_.around(static_cast<int>(middle.x / kCellM), static_cast<int>(middle.y / kCellM),
                  static_cast<int>(radius / kCellM) + 1,
                  [&](float, int column, int row) { change(column * kCellM, row * kCellM, heights_.at(column, row)); });
}

template <class Change>
void Landform::edit(Change change) {
  edit({}, side_m_ + 1, change);
}

Landform::Landform(const LandscapeStyle& style, Random& random)
    : side_m_(style.side_m),
      heights_(static_cast<int>(side_m_ / kCellM) + 2, static_cast<int>(side_m_ / kCellM) + 2),
      water_(heights_.width, heights_.height) {
  add_hills(style, random);
  if (style.cliffs + style.earthworks > 0 && chance(random, 0.35F)) add_terraces(random);
  for (int cliff = 0; cliff < style.cliffs; ++cliff) add_cliff(random);
  for (int earthwork = 0; earthwork < style.earthworks; ++earthwork) add_earthwork(random);
  for (int platform = 0; platform < style.platforms; ++platform) add_platform(random);
  if (style.platforms > 0 && style.tilt < 0.1F && chance(random, 0.3F)) add_viaduct(random);
  const float mounds = side_m_ * side_m_ * style.roughness * random.uniform(0, 0.02F);
  for (int mound = 0; mound < static_cast<int>(mounds); ++mound) add_mound(random);
}

void Landform::add_hills(const LandscapeStyle& style, Random& random) {
  const Axes downhill = Axes::any(side_m_, random);
  edit([&](float x, float y, float& height) { height = style.tilt * downhill.along(x, y); });
  const float hill_m = any_scale(random, 25, 120);
  const bool creased = chance(random, 0.4F);
  for (int octave = 0; octave < 8; ++octave) {
    const float wavelength = 1.3F * static_cast<float>(1 << octave);
    const SmoothNoise noise(wavelength, random);
    const float slope = style.hills * std::pow(std::min(wavelength / hill_m, hill_m / wavelength), 0.8F) +
                        style.roughness * std::min(1.0F, 8 / wavelength);
    // Folding the noise gives sharp ridges or gullies.
    const float fold = creased && wavelength > 15 ? random.uniform(-1, 1) : 0;
    edit([&](float x, float y, float& height) {
      const float value = noise(x, y);
      height += 0.7F * slope * wavelength * ((1 - std::abs(fold)) * value + 1.3F * fold * std::abs(value));
    });
  }
}

/// A winding step, which fades out in places.
void Landform::add_cliff(Random& random) {
  const float wavelength = any_scale(random, 50, 220);
  const SmoothNoise course(wavelength, random);
  const SmoothNoise wiggle(wavelength / 7, random);
  const SmoothNoise strength(wavelength, random);
  const float rise = any_scale(random, 1, 20);
  const float run = rise * any_scale(random, 0.15F, 1.3F);
  const float shift = random.uniform(-0.3F, 0.3F);
  const int benches = chance(random, 0.3F) ? 3 : 1;
  const float bench_m = run + random.uniform(4, 20);
  edit([&](float x, float y, float& height) {
    const float beyond = (course(x, y) + 0.05F * wiggle(x, y) + shift) * wavelength * 0.7F;
    for (int bench = 0; bench < benches; ++bench)
      height += rise * ramp(0.7F + strength(x, y)) * (ramp((beyond - bench * bench_m) / run) - 0.5F);
  });
}

void Landform::add_terraces(Random& random) {
  const SmoothNoise where(any_scale(random, 50, 150), random);
  const float step = any_scale(random, 0.8F, 5);
  const float riser = random.uniform(0.05F, 0.4F);
  edit([&](float x, float y, float& height) {
    const float below = std::floor(height / step);
    const float terraced = step * (below + ramp((height / step - below - 0.5F) / riser + 0.5F));
    height += (terraced - height) * ramp(0.5F + 4 * where(x, y));
  });
}

/// An embankment, a cutting, a canal, or a road that is cut into the slope.
void Landform::add_earthwork(Random& random) {
  const Axes line = Axes::any(side_m_, random);
  const float bend = random.uniform(-0.003F, 0.003F);
  const float half_width = any_scale(random, 0.7F, 22);
  const float kind = random.uniform();
  const bool raised = kind < 0.35F;
  const float rise =
      kind > 0.8F ? 0 : std::min(any_scale(random, 0.6F, 9), 1 + 2 * half_width) * (raised ? 1.0F : -1.0F);
  const bool walled = chance(random, raised ? 0.03F : 0.4F);
  const float bank = walled ? 0.3F : (1 + std::abs(rise)) * random.uniform(0.8F, 2.2F);
  const bool wet = rise < 0 && chance(random, 0.35F);
  const float half_gap = raised && rise > 3 && chance(random, 0.6F) ? random.uniform(4, 25) : -HUGE_VALF;
  const Landform before = *this;
  edit([&](float x, float y, float& height) {
    const float along = line.along(x, y);
    const float middle = bend * along * along;
    const float share = std::min(ramp(1 - (std::abs(line.across(x, y) - middle) - half_width) / bank),
                                 ramp((std::abs(along) - half_gap) / bank));
    if (share == 0) return;
    const Axes axis = line.moved(along, middle);
    height += share * (before.height_at(axis.x, axis.y) + rise - height);
    if (wet && share == 1) water_.at(static_cast<int>(x / kCellM), static_cast<int>(y / kCellM)) = 1;
  });

  const auto span = [&](const Axes& axes, float half_length, float half_deck) {
    const auto end = [&](float forward) { return height_at(axes.moved(forward, 0).x, axes.moved(forward, 0).y); };
    decks_.push_back({axes, half_length, half_deck, (end(half_length) + end(-half_length)) / 2,
                      (end(half_length) - end(-half_length)) / (2 * half_length)});
  };
  if (half_gap > 0) span(line, half_gap + bank, half_width);
  for (std::size_t left = rise < -1.5F ? random.below(3) : 0; left > 0; --left) {
    const float along = random.uniform(-40, 40);
    span(line.moved(along, bend * along * along).turned(), half_width + bank, any_scale(random, 1.2F, 9));
  }
}

/// A raised one meets the ground at one end, or it could not be told from a roof.
void Landform::add_platform(Random& random) {
  const Axes middle = Axes::any(side_m_, random);
  const float half_length = any_scale(random, 6, 50);
  const float half_width = any_scale(random, 2, 30);
  const float bank = chance(random, 0.6F) ? 0.3F : random.uniform(1, 6);
  if (chance(random, 0.3F)) return level(middle, half_length, half_width, bank, -any_scale(random, 1, 7));
  const float grade = chance(random, 0.5F) ? random.uniform(0, 0.12F) : 0;
  const Axes end = middle.moved(-half_length, 0);
  const float rise = height_at(end.x, end.y) + grade * half_length - height_at(middle.x, middle.y);
  if (std::abs(rise) < 3.5F) level(middle, half_length, half_width, bank, rise, grade);
}

/// A footbridge or a flyover on piers, with a ramp at each end.
void Landform::add_viaduct(Random& random) {
  const Axes middle = Axes::any(side_m_, random);
  const float half_length = random.uniform(10, 50);
  const float half_width = any_scale(random, 1.2F, 8);
  const float top = height_at(middle.x, middle.y) + random.uniform(4, 8);
  decks_.push_back({middle, half_length, half_width, top, 0});
  for (const float side : {-1.0F, 1.0F}) {
    const float half_ramp = random.uniform(8, 30);
    const Axes foot = middle.moved(side * (half_length + 2 * half_ramp), 0);
    const float bottom = height_at(foot.x, foot.y);
    decks_.push_back({middle.moved(side * (half_length + half_ramp), 0), half_ramp, half_width, (top + bottom) / 2,
                      side * (bottom - top) / (2 * half_ramp)});
  }
}

/// Or a hollow.
void Landform::add_mound(Random& random) {
  const Axes middle = Axes::any(side_m_, random);
  const float radius = any_scale(random, 1.5F, 14);
  const float rise = radius * random.uniform(-0.35F, 0.45F);
  const float narrowing = random.uniform(1, 2);
  edit(middle, radius, [&](float x, float y, float& height) {
    const float inside = ramp(1 - std::hypot(middle.along(x, y), narrowing * middle.across(x, y)) / radius);
    height += rise * inside * inside * (3 - 2 * inside) / narrowing;
  });
}

void Landform::level(const Axes& middle, float half_length, float half_width, float bank_m, float rise_m, float grade) {
  const float level = height_at(middle.x, middle.y) + rise_m;
  edit(middle, std::hypot(half_length + bank_m, half_width + bank_m), [&](float x, float y, float& height) {
    const float outside =
        std::max(std::abs(middle.along(x, y)) - half_length, std::abs(middle.across(x, y)) - half_width);
    height += ramp(1 - outside / bank_m) * (level + grade * middle.along(x, y) - height);
  });
}

float Landform::height_at(float x, float y) const {
  const float u = std::clamp(x, 0.0F, side_m_) / kCellM;
  const float v = std::clamp(y, 0.0F, side_m_) / kCellM;
  const int column = static_cast<int>(u);
  const int row = static_cast<int>(v);
  const auto along = [&](int at) {
    return heights_.at(column, at) + (heights_.at(column + 1, at) - heights_.at(column, at)) * (u - column);
  };
  return along(row) + (along(row + 1) - along(row)) * (v - row);
}

bool Landform::is_water(float x, float y) const {
  return water_.at(static_cast<int>(std::clamp(x, 0.0F, side_m_) / kCellM),
                   static_cast<int>(std::clamp(y, 0.0F, side_m_) / kCellM)) != 0;
}

void drape_over_hills(std::span<Position> positions, const LandscapeStyle& style, std::uint64_t seed) {
  Random random(seed);
  const Landform land(style, random);
  for (auto& [x, y, z] : positions) z += land.height_at(static_cast<float>(x), static_cast<float>(y));
}

}  // namespace terracut
