#include "filter/outlook.hpp"

#include "filter/plane_fit.hpp"

namespace terracut {
namespace {

constexpr int kCellM = 2;
constexpr float kReachM = 60;
/// A step rises this much more than a hillside would over its run, which counts only up to a limit.
constexpr float kLeastStepM = 1;
constexpr float kHillSlope = 0.4F;
constexpr float kLongestRunM = 8;
/// Opposite directions are four apart.
constexpr std::array<std::array<int, 2>, 8> kDirections = {
    {{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}};

}  // namespace

Outlook::Outlook(const Grid<PointColumn>& columns, std::span<const TerrainPoint> points)
    : sights_(grid_over<std::array<Sight, 8>>(columns, kCellM)) {
  Grid<float> heights = grid_over(columns, kCellM, HUGE_VALF);
  for (const TerrainPoint& point : points) {
    float& height = cell_at(heights, point, kCellM);
    height = std::min(height, point.z);
  }
  for (int direction = 0; direction < std::ssize(kDirections); ++direction) look(direction, heights);
}

/// Cells are visited against the direction, so each takes what it sees from the one ahead.
void Outlook::look(int direction, const Grid<float>& heights) {
  struct Ahead {
    float height = 0;  ///< Of the next cell that has a point.
    float run_m = HUGE_VALF;
    Sight sight;  ///< From that cell.
  };
  const auto [right, up] = kDirections[direction];
  const float stride = kCellM * std::hypot(static_cast<float>(right), static_cast<float>(up));
  // One cell of padding at each end.
  std::vector<Ahead> last_row(heights.width + 2);
  std::vector<Ahead> this_row(heights.width + 2);
  for (int rows = 0; rows < heights.height; ++rows) {
    const int row = up > 0 ? heights.height - 1 - rows : rows;
    for (int columns = 0; columns < heights.width; ++columns) {
      const int column = right > 0 ? heights.width - 1 - columns : columns;
      Ahead ahead = (up == 0 ? this_row : last_row)[column + 1 + right];
      ahead.run_m += stride;
      Sight sight = ahead.sight;
      sight.distance_m += ahead.run_m;
      if (const float height = heights.at(column, row); height < HUGE_VALF) {
        const float rise = ahead.height - height;
        if (ahead.run_m > kReachM) {
          sight = {0, 0, true};
        } else if (std::abs(rise) > kLeastStepM + kHillSlope * std::min(ahead.run_m, kLongestRunM)) {
          sight = {rise, ahead.run_m, false};
        }
        ahead = {height, 0, sight};
      }
      sights_.at(column, row)[direction] = sight.distance_m <= kReachM ? sight : Sight{0, kReachM, false};
      this_row[column + 1] = ahead;
    }
    last_row.swap(this_row);
  }
}

float* Outlook::describe(const TerrainPoint& point, float* out) const {
  constexpr float kMostDropM = 8;
  const auto& sights = cell_at(sights_, point, kCellM);
  float drops = 0;
  float walls = 0;
  float exits = 0;
  float depth = 0;
  float nearest = kReachM;
  float narrowest = 2 * kReachM;
  float crossings = 0;
  for (std::size_t direction = 0; direction < sights.size(); ++direction) {
    const Sight& sight = sights[direction];
    walls += sight.rise_m > 0 ? 1 : 0;
    exits += sight.leaves_data ? 1 : 0;
    if (sight.rise_m >= 0) continue;
    ++drops;
    depth += std::min(kMostDropM, -sight.rise_m);
    nearest = std::min(nearest, sight.distance_m);
    const Sight& behind = sights[(direction + 4) % 8];
    if (behind.rise_m >= 0) continue;
    ++crossings;
    narrowest = std::min(narrowest, sight.distance_m + behind.distance_m);
  }
  for (const float value :
       {drops, walls, exits, depth / (drops + 0.5F), rough_log2(nearest), rough_log2(narrowest), crossings})
    *out++ = value;
  return out;
}

}  // namespace terracut
