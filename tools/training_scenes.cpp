#include "training_scenes.hpp"

#include <algorithm>

#include "terracut/cloud/asprs.hpp"
#include "terracut/io/cloud_file.hpp"

namespace terracut {
namespace {

TerrainPoint point_of(const Position& position) {
  return {static_cast<float>(position[0]), static_cast<float>(position[1]), static_cast<float>(position[2])};
}

/// Returns the longer side.
float move_to_origin(Cloud& cloud) {
  const auto [low, high] = bounds_of(cloud);
  for (Position& position : cloud.positions) std::ranges::transform(position, low, position.begin(), std::minus<>());
  return static_cast<float>(std::max(high[0] - low[0], high[1] - low[1]));
}

}  // namespace

Landscape any_landscape(float pulses, Random& random) {
  const std::uint64_t seed = random.bits();
  return generate_landscape(LandscapeStyle::any(pulses, random), seed);
}

Landscape read_survey(const std::string& path) {
  const CloudFile file(path);
  LabelledCloud survey = file.read(
      {.attributes = {}, .label_field = file.find_label_field(""), .units = file.units({}), .codes_leave_out = false});
  survey.cloud.left_out.clear();
  move_to_origin(survey.cloud);
  std::vector<TerrainPoint> ground;
  for (std::size_t at = 0; at < survey.codes.size(); ++at) {
    if (survey.codes[at] == asprs::kGround) ground.push_back(point_of(survey.cloud.positions[at]));
  }
  const Triangulation surface(std::move(ground));
  Landscape landscape{std::move(survey)};
  for (const Position& position : landscape.scan.cloud.positions) {
    const TerrainPoint point = point_of(position);
    landscape.heights_m.push_back(point.z - surface.height_at(point.x, point.y));
  }
  return landscape;
}

Landscape varied(const Landscape& survey, Random& random) {
  const float kept = std::min(1.0F, std::exp(random.uniform(-4, 0.5F)));
  const float angle = random.uniform(0, 2 * std::numbers::pi_v<float>);
  const float size = std::exp(random.uniform(-0.2F, kept < 0.2F ? 0.6F : 0.2F));
  Landscape copy;
  for (std::size_t at = 0; at < survey.heights_m.size(); ++at) {
    if (random.uniform() >= kept) continue;
    const auto [x, y, z] = survey.scan.cloud.positions[at];
    copy.scan.cloud.positions.push_back(
        {size * (x * std::cos(angle) - y * std::sin(angle)), size * (x * std::sin(angle) + y * std::cos(angle)), z});
    copy.scan.codes.push_back(survey.scan.codes[at]);
    copy.heights_m.push_back(survey.heights_m[at]);
  }
  const float steepness = std::exp(random.uniform(-5, -0.7F));
  const LandscapeStyle hills{.side_m = move_to_origin(copy.scan.cloud),
                             .tilt = steepness * random.uniform(),
                             .hills = steepness / 2,
                             .roughness = steepness / 10,
                             .earthworks = 0};
  drape_over_hills(copy.scan.cloud.positions, hills, random.bits());
  return copy;
}

GroundExample ground_example_of(const Landscape& landscape) {
  // Sparse scans are less exact, and producers allow them more.
  constexpr float kOnGroundM = 0.025F;
  constexpr float kOnGroundPerSpacing = 0.12F;
  constexpr float kUnsureM = 0.1F;
  const auto [low, high] = bounds_of(landscape.scan.cloud);
  const double spacing =
      std::sqrt((high[0] - low[0]) * (high[1] - low[1]) / static_cast<double>(landscape.heights_m.size()));
  const double on_ground = kOnGroundM + kOnGroundPerSpacing * spacing;
  GroundExample example{.heights_m = landscape.heights_m};
  for (std::size_t at = 0; at < landscape.heights_m.size(); ++at) {
    const Code code = landscape.scan.codes[at];
    const float height = std::abs(landscape.heights_m[at]);
    example.points.push_back(point_of(landscape.scan.cloud.positions[at]));
    const bool ground = code == asprs::kGround || height < on_ground;
    example.truth.push_back(code == asprs::kWater           ? kNoLabel
                            : ground                        ? 1
                            : height > on_ground + kUnsureM ? 0
                                                            : kNoLabel);
  }
  return example;
}

}  // namespace terracut
