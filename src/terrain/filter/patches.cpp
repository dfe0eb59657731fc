#include "filter/patches.hpp"

#include <numeric>
#include <queue>

#include "filter/plane_fit.hpp"

namespace terracut {

void Patches::Box::extend(const TerrainPoint& point) {
  low = {std::min(low.x, point.x), std::min(low.y, point.y), std::min(low.z, point.z)};
  high = {std::max(high.x, point.x), std::max(high.y, point.y), std::max(high.z, point.z)};
}

Patches::Patches(const Candidates& candidates, std::span<const Graph::Edge> edges, Smoothness smoothness,
                 std::optional<int> block_offset_m)
    : patch_of_(candidates.size()) {
  std::vector<int> roots(candidates.size());
  constexpr float kMostDropM = 4;
  const std::vector<TerrainPoint>& points = candidates.points;
  const auto block_of = [&](int at) {
    return std::pair((static_cast<int>(points[at].x) + *block_offset_m) / TerrainTile::kAlignmentM,
                     (static_cast<int>(points[at].y) + *block_offset_m) / TerrainTile::kAlignmentM);
  };
  const auto root_of = [&](int at) {
    while (roots[at] != at) at = roots[at] = roots[roots[at]];
    return at;
  };
  std::iota(roots.begin(), roots.end(), 0);
  std::vector<Graph::Edge> steps;
  for (auto [low, high] : edges) {
    if (points[low].z > points[high].z) std::swap(low, high);
    if (smoothness.excess(points[low], points[high]) > 0) {
      steps.push_back({low, high});
    } else if (!block_offset_m || block_of(low) == block_of(high)) {
      const auto [first, second] = std::minmax({root_of(low), root_of(high)});
      roots[second] = first;
    }
  }
  // A root is the first candidate of its patch.
  for (int at = 0; at < candidates.size(); ++at) {
    const int root = root_of(at);
    patch_of_[at] = root == at ? static_cast<int>(patches_.size()) : patch_of_[root];
    Patch& patch = root == at ? patches_.emplace_back() : patches_[patch_of_[at]];
    ++patch.size;
    patch.own.extend(points[at]);
  }
  for (const auto [low, high] : steps) {
    if (patch_of_[low] == patch_of_[high]) continue;
    ++patches_[patch_of_[low]].steps_up;
    ++patches_[patch_of_[high]].steps_down;
    patches_[patch_of_[high]].below.extend(points[low]);
    patches_[patch_of_[high]].drop_m += std::min(kMostDropM, points[high].z - points[low].z);
  }
}

float* Patches::describe(int candidate, float* out) const {
  const Patch& patch = patches_[patch_of_[candidate]];
  *out++ = rough_log2(patch.size);
  *out++ = (patch.steps_down - patch.steps_up) / (patch.steps_down + patch.steps_up + 1);
  *out++ = squash(patch.drop_m / (patch.steps_down + 1));
  *out++ = squash(patch.steps_down / std::sqrt(patch.size) / 10);
  return out;
}

bool Patches::is_floating(int candidate) const {
  constexpr float kMostCandidates = 300;
  constexpr float kMostRoofReliefM = 8;
  constexpr float kDownForEachUp = 10;
  constexpr float kLeastMeanDropM = 2.5F;
  const Patch& patch = patches_[patch_of_[candidate]];
  const Box& own = patch.own;
  const bool walled = patch.below.low.x < own.low.x && patch.below.low.y < own.low.y &&
                      patch.below.high.x > own.high.x && patch.below.high.y > own.high.y;
  const bool hall = walled && own.high.z - own.low.z < kMostRoofReliefM;
  return (patch.size < kMostCandidates || hall) && patch.steps_down > kDownForEachUp * patch.steps_up &&
         patch.drop_m > kLeastMeanDropM * patch.steps_down;
}

std::vector<float> Patches::pool(std::span<const float> values) const {
  std::vector<float> sums(patches_.size());
  for (std::size_t at = 0; at < values.size(); ++at) sums[patch_of_[at]] += values[at];
  std::vector<float> means(values.size());
  for (std::size_t at = 0; at < values.size(); ++at) means[at] = sums[patch_of_[at]] / patches_[patch_of_[at]].size;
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
