#include "filter/patches.hpp"

#include <numeric>
#include <queue>

#include "filter/plane_fit.hpp"

namespace terracut {

Patches::Patches(const Candidates& candidates, std::span<const Graph::Edge> edges, Smoothness smoothness,
                 std::optional<int> block_offset_m)
    : roots_(candidates.size()), patches_(candidates.size()) {
  constexpr float kMostDropM = 4;
  const std::vector<TerrainPoint>& points = candidates.points;
  const auto block_of = [&](int at) {
    return std::pair((static_cast<int>(points[at].x) + *block_offset_m) / TerrainTile::kAlignmentM,
                     (static_cast<int>(points[at].y) + *block_offset_m) / TerrainTile::kAlignmentM);
  };
  const auto root_of = [&](int at) {
    while (roots_[at] != at) at = roots_[at] = roots_[roots_[at]];
    return at;
  };
  std::iota(roots_.begin(), roots_.end(), 0);
  std::vector<Graph::Edge> steps;
  for (auto [low, high] : edges) {
    if (points[low].z > points[high].z) std::swap(low, high);
    if (smoothness.excess(points[low], points[high]) > 0) {
      steps.push_back({low, high});
    } else if (!block_offset_m || block_of(low) == block_of(high)) {
      const auto [first, second] = std::minmax({root_of(low), root_of(high)});
      roots_[second] = first;
    }
  }
  for (int at = 0; at < candidates.size(); ++at) ++patches_[roots_[at] = root_of(at)].size;
  for (const auto [low, high] : steps) {
    if (roots_[low] == roots_[high]) continue;
    ++patches_[roots_[low]].steps_up;
    ++patches_[roots_[high]].steps_down;
    patches_[roots_[high]].drop_m += std::min(kMostDropM, points[high].z - points[low].z);
  }
}

float* Patches::describe(int candidate, float* out) const {
  const Patch& patch = patches_[roots_[candidate]];
  *out++ = rough_log2(patch.size);
  *out++ = (patch.steps_down - patch.steps_up) / (patch.steps_down + patch.steps_up + 1);
  *out++ = squash(patch.drop_m / (patch.steps_down + 1));
  *out++ = squash(patch.steps_down / std::sqrt(patch.size) / 10);
  return out;
}

bool Patches::is_floating(int candidate) const {
  constexpr float kMostCandidates = 1500;
  constexpr float kDownForEachUp = 10;
  constexpr float kLeastMeanDropM = 2.5F;
  const Patch& patch = patches_[roots_[candidate]];
  return patch.size < kMostCandidates && patch.steps_down > kDownForEachUp * patch.steps_up + 2 &&
         patch.drop_m > kLeastMeanDropM * patch.steps_down;
}

std::vector<float> Patches::pool(std::span<const float> values) const {
  std::vector<float> sums(values.size());
  for (std::size_t at = 0; at < values.size(); ++at) sums[roots_[at]] += values[at];
  std::vector<float> means(values.size());
  for (std::size_t at = 0; at < values.size(); ++at) means[at] = sums[roots_[at]] / patches_[roots_[at]].size;
  return means;
}

std::vector<float> climbs_from(std::span<const int> starts, const Candidates& candidates, const Graph& graph,
                               Smoothness smoothness) {
  constexpr float kHighestM = 6;
  std::vector<float> climbs(candidates.size(), kHighestM);
  for (const int start : starts) climbs[start] = 0;
  // Dijkstra's method. Most edges cost nothing, and those bypass the heap.
  std::vector<int> level(starts.begin(), starts.end());
  std::priority_queue<std::pair<float, int>> higher;
  while (!level.empty() || !higher.empty()) {
    if (level.empty()) {
      const auto [negated, at] = higher.top();
      higher.pop();
      if (-negated == climbs[at]) level.push_back(at);
      continue;
    }
    const int at = level.back();
    level.pop_back();
    for (const auto [other, edge] : graph.neighbours(at)) {
      if (climbs[other] <= climbs[at]) continue;
      const float climb =
          climbs[at] + std::max(0.0F, smoothness.excess(candidates.points[at], candidates.points[other]));
      if (climb >= climbs[other]) continue;
      climbs[other] = climb;
      if (climb == climbs[at]) {
        level.push_back(other);
      } else {
        higher.emplace(-climb, other);
      }
    }
  }
  return climbs;
}

}  // namespace terracut
