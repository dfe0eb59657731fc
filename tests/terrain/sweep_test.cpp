#include "terracut/terrain/sweep.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "terracut/base/random.hpp"

namespace terracut {
namespace {

struct Sweep {
  std::vector<TerrainPoint> points;
  std::vector<float> heights;
};

/// Marches each beam until it meets a street that climbs beyond 8 m, a van on it, or a wall.
Sweep scan_street(int beams, float sensor_height, float tilt) {
  const auto street = [&](float x, float y) { return tilt * y + 0.06F * std::max(0.0F, x - 8) - sensor_height; };
  const auto top = [](float x, float y) { return y > 9 ? 5.0F : x > 5 && x < 9 && std::abs(y) < 1 ? 1.4F : 0.0F; };
  Sweep sweep;
  Random random(1);
  for (int beam = 0; beam < beams; ++beam) {
    const float rise = -0.4F + 0.5F * static_cast<float>(beam) / static_cast<float>(beams);
    for (int turn = 0; turn < 600; ++turn) {
      const float bearing = static_cast<float>(turn) * 6.2832F / 600;
      const float ahead = std::cos(bearing);
      const float left = std::sin(bearing);
      for (int step = 10; step < 600; ++step) {
        const float range = 0.05F * static_cast<float>(step);
        const TerrainPoint at{range * ahead, range * left, range * rise};
        const float height = at.z - street(at.x, at.y);
        if (height > top(at.x, at.y)) continue;
        sweep.points.push_back({at.x, at.y, at.z + 0.01F * random.normal()});
        sweep.heights.push_back(height);
        break;
      }
    }
  }
  return sweep;
}

TEST(Sweep, FindsTheStreetAndNothingOnIt) {
  for (const auto& [beams, sensor_height, tilt] : {std::tuple{64, 1.8F, 0.0F}, {16, 1.8F, 0.1F}, {16, 0.5F, -0.05F}}) {
    const Sweep sweep = scan_street(beams, sensor_height, tilt);
    const SweepGround found = find_sweep_ground(sweep.points);
    double street = 0;
    double street_found = 0;
    double false_ground = 0;
    double error = 0;
    for (std::size_t at = 0; at < sweep.points.size(); ++at) {
      street += sweep.heights[at] <= 0;
      street_found += sweep.heights[at] <= 0 && found.ground[at] != 0;
      false_ground += sweep.heights[at] > 0.35F && found.ground[at] != 0;
      error += std::abs(found.height_m[at] - sweep.heights[at]);
    }
    EXPECT_GT(street_found / street, 0.97) << beams;
    EXPECT_LT(false_ground / street, 0.002) << beams;
    EXPECT_LT(error / static_cast<double>(sweep.points.size()), 0.06) << beams;
    EXPECT_TRUE(looks_like_sweep(sweep.points));
  }
}

TEST(Sweep, PassesOverPointsThatAreNoMeasurements) {
  Sweep sweep = scan_street(16, 1.8F, 0);
  sweep.points.insert(sweep.points.begin(), {{NAN, 1, 1}, {0, 0, 0}, {1e30F, 0, -1.8F}});
  const SweepGround found = find_sweep_ground(sweep.points);
  for (int at = 0; at < 3; ++at) EXPECT_TRUE(found.ground[at] == 0 && std::isnan(found.height_m[at]));
  EXPECT_TRUE(find_sweep_ground({}).ground.empty());
}

TEST(Sweep, AnEvenSurveyAroundTheOriginIsNoSweep) {
  Random random(2);
  std::vector<TerrainPoint> points(10'000);
  for (TerrainPoint& point : points) point = {random.uniform(-20, 20), random.uniform(-20, 20), -1};
  EXPECT_FALSE(looks_like_sweep(points));
}

}  // namespace
}  // namespace terracut
