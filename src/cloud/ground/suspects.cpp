#include <cmath>

#include "ground/surfaces.hpp"

namespace terracut {

void find_suspects(const GroundTile& tile, const Triangulation& ground, std::vector<Suspect>& suspects) {
  // A spike or a pit differs from every neighbour by this much more than a hillside would.
  constexpr float kLeastSpikeM = 0.5F;
  constexpr float kHillSlope = 0.3F;
  // A step falls this much more than the steepest slope of loose rock would.
  constexpr float kLeastStepM = 2.5F;
  constexpr float kRockSlope = 1.2F;
  struct Relief {
    float above_all = HUGE_VALF;
    float below_all = HUGE_VALF;
    float drop = 0;
    int neighbours = 0;
  };

  const std::vector<TerrainPoint>& points = ground.points();
  std::vector<Relief> reliefs(points.size());
  for (const auto [from, to] : ground.edges()) {
    const float across = points[from].x - points[to].x;
    const float along = points[from].y - points[to].y;
    const float run = std::sqrt(across * across + along * along);
    const float rise = points[from].z - points[to].z;
    for (const auto& [at, above] : {std::pair(from, rise), std::pair(to, -rise)}) {
      Relief& relief = reliefs[at];
      relief = {std::min(relief.above_all, above - kHillSlope * run),
                std::min(relief.below_all, -above - kHillSlope * run), std::max(relief.drop, above - kRockSlope * run),
                relief.neighbours + 1};
    }
  }
  const auto& [low, high] = tile.core();
  for (std::size_t at = 0; at < points.size(); ++at) {
    const Relief& relief = reliefs[at];
    const Position place = tile.world(points[at]);
    if (relief.neighbours < 3 || place[0] < low[0] || place[0] >= high[0] || place[1] < low[1] || place[1] >= high[1])
      continue;
    if (relief.above_all > kLeastSpikeM) {
      suspects.push_back({Suspect::kSpike, place, relief.above_all});
    } else if (relief.below_all > kLeastSpikeM) {
      suspects.push_back({Suspect::kPit, place, relief.below_all});
    } else if (relief.drop > kLeastStepM) {
      suspects.push_back({Suspect::kStep, place, relief.drop});
    }
  }
}

}  // namespace terracut
