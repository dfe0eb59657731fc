#include "terracut/terrain/ray_fan.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace terracut {
namespace {

constexpr DrivingLimits kSmallRobot{0.03F, 0.364F, 1.5F};

/// What a level camera, 0.5 m high, measures of a terrain out to `range_m`.
RayFan fan_over(const std::function<float(float, float)>& height_at, float range_m) {
  constexpr float kFocal = 300;
  RayFan fan{.columns = 100,
             .rows = 150,
             .height_m = 0.5F,
             .first = {1, 100 / kFocal, 0},
             .per_column = {0, -2 / kFocal, 0},
             .per_row = {0, 0, -1 / kFocal},
             .least_noise = 0.001F,
             .foot_doubt_rows = 4,
             .own_level_within_m = 0.03F,
             .farthest_m = 30};
  for (int at = 0; at < fan.rows * fan.columns; ++at) {
    const auto [row, column] = std::div(at, fan.columns);
    const auto is_above = [&](float depth) {
      const TerrainPoint point = fan.point(static_cast<float>(column), static_cast<float>(row), depth);
      return point.z > height_at(point.x, point.y);
    };
    float depth = 0.5F;
    while (depth < range_m && is_above(depth)) depth *= 1.002F;
    fan.inverse_depth.push_back(depth < range_m ? 1 / depth : 0);
    fan.echoes.push_back(depth < range_m ? RayFan::kMeasured : RayFan::kNone);
  }
  fan.looks.assign(fan.echoes.size(), RayFan::kUnsure);
  return fan;
}

/// How far ahead the sightings of a kind reach.
float end_of(const RayFan& fan, Sighting::Kind kind) {
  float end = 0;
  for (const Sighting& sighting : survey_fan(fan, kSmallRobot))
    end = sighting.kind == kind ? std::max(end, sighting.to.x) : end;
  return end;
}

float level(float /*x*/, float /*y*/) { return 0; }

TEST(RayFan, EndsGroundAtADropThatShowsInOnlyTheLastEchoes) {
  // The lower level comes into view at 5.1 m.
  for (const float range_m : {5.15F, 5.25F, 5.35F, 5.5F, 7.0F})
    EXPECT_NEAR(end_of(fan_over([](float x, float) { return x < 4 ? 0 : -0.14F; }, range_m), Sighting::kGround), 3.85,
                0.2)
        << range_m;
}

TEST(RayFan, TellsAShortRampFromADropOfTheSameHeight) {
  const auto falling = [](float slope) {
    RayFan fan = fan_over([=](float x, float) { return -std::clamp((x - 1.4F) * slope, 0.0F, 0.1F); }, 5);
    fan.has_sharp_edges = true;
    return fan;
  };
  EXPECT_EQ(end_of(falling(0.23F), Sighting::kObstacle), 0);
  EXPECT_GT(end_of(falling(0.23F), Sighting::kGround), 4);
  for (const float slope : {0.6F, 100.0F}) {
    EXPECT_NEAR(end_of(falling(slope), Sighting::kObstacle), 1.4, 0.1);
    EXPECT_LT(end_of(falling(slope), Sighting::kGround), 1.45);
  }
}

TEST(RayFan, MarksWhatAMatcherHasSmoothedIntoAMound) {
  RayFan mound =
      fan_over([](float x, float y) { return 0.15F * std::exp(-(x - 2.5F) * (x - 2.5F) / 0.3F - y * y / 0.03F); }, 5);
  RayFan lawn = fan_over(level, 5);
  mound.makes_blunders = lawn.makes_blunders = true;
  mound.least_noise = lawn.least_noise = 0.008F;
  EXPECT_NEAR(end_of(mound, Sighting::kObstacle), 2.5, 0.4);
  EXPECT_EQ(end_of(lawn, Sighting::kObstacle), 0);
}

TEST(RayFan, InfersNoGroundOverADropThatOnlyManyNoisyEchoesShow) {
  const auto inferred_to = [](float drop_m) {
    RayFan fan = fan_over([=](float x, float) { return x < 3.9F ? 0 : -drop_m; }, 20);
    fan.makes_blunders = true;
    fan.least_noise = 0.013F;
    std::ranges::fill(fan.looks, RayFan::kLooksLikeGround);
    return end_of(fan, Sighting::kInferredGround);
  };
  EXPECT_GT(inferred_to(0), 6);
  EXPECT_LT(inferred_to(0.1F), 4);
}

TEST(RayFan, InfersGroundUpToAFootOrToWhatParallaxHasPlaced) {
  RayFan fan = fan_over(level, 3);
  // Row 25 meets the ground at 6 m.
  std::ranges::fill(fan.looks, RayFan::kLooksLikeGround);
  std::fill_n(fan.looks.begin(), fan.index(0, 26), RayFan::kLooksLikeObstacle);
  EXPECT_NEAR(end_of(fan, Sighting::kInferredObstacle), 6.2, 0.2);
  EXPECT_NEAR(end_of(fan, Sighting::kInferredGround), 5.1, 0.2);

  fan.triangulated.resize(fan.looks.size());
  std::fill_n(fan.triangulated.begin(), fan.index(0, 10), 1 / 4.0F);
  EXPECT_NEAR(end_of(fan, Sighting::kTriangulatedObstacle), 4, 0.01);
  EXPECT_NEAR(end_of(fan, Sighting::kInferredGround), 3.75, 0.1);
}

}  // namespace
}  // namespace terracut
