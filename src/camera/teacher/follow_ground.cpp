#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "teacher/relief.hpp"

namespace terracut {
namespace {

constexpr int kRings = GroundSurface::kRings;
constexpr int kSectors = GroundSurface::kSectors;
const cv::Rect kAllCells(0, 0, kSectors, kRings);

struct Cell {
  std::vector<float> level_heights;
  int upright = 0;

  std::optional<float> height;  ///< Of its level part, if it has one.
};

std::vector<Cell> gather(const PixelRelief& relief, float camera_height) {
  std::vector<Cell> cells(kAllCells.area());
  for (int y = 0; y < relief.kinds.rows; ++y) {
    for (int x = y % 2; x < relief.kinds.cols; x += 2) {
      if (relief.kinds(y, x) == PixelRelief::kDoubtful) continue;
      Cell& cell = cells[cvRound(relief.cells(y, x).y) * kSectors + cvRound(relief.cells(y, x).x)];
      if (relief.kinds(y, x) == PixelRelief::kLevel) cell.level_heights.push_back(relief.heights(y, x));
      cell.upright += relief.kinds(y, x) == PixelRelief::kUpright;
    }
  }
  for (Cell& cell : cells) {
    std::vector<float>& heights = cell.level_heights;
    if (heights.size() < 3) continue;
    // Under a ceiling or a table, the ground is the lowest layer.
    const auto low = heights.begin() + std::ssize(heights) / 10;
    std::ranges::nth_element(heights, low);
    std::erase_if(heights, [top = *low + 0.3F * camera_height](float height) { return height > top; });
    std::ranges::nth_element(heights, heights.begin() + std::ssize(heights) / 2);
    cell.height = heights[heights.size() / 2];
  }
  return cells;
}

/// Spreads from the cells on the plane to each neighbour that the robot could drive to.
cv::Mat1b grow(const std::vector<Cell>& cells, const PixelRelief& relief, const Limits& limits,
               const GroundSurface& surface) {
  const auto cell_at = [&](cv::Point at) -> const Cell& { return cells[at.y * kSectors + at.x]; };
  cv::Mat1b joined = cv::Mat1b::zeros(kRings, kSectors);
  std::vector<std::pair<cv::Point, float>> queue;
  const auto join_if = [&](cv::Point at, float height, float tolerance) {
    const std::optional<float>& own = cell_at(at).height;
    if (joined(at) != 0 || !own || std::abs(*own - height) > tolerance) return;
    joined(at) = 1;
    queue.emplace_back(at, *own);
  };
  for (int index = 0; index < kAllCells.area(); ++index) {
    const cv::Point at(index % kSectors, index / kSectors);
    join_if(at, 0, std::max(limits.step, 4 * relief.noise[at.y]));
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const auto [from, height] = queue[next];
    for (const cv::Point direction : {cv::Point(0, 1), cv::Point(1, 0), cv::Point(-1, 0), cv::Point(0, -1)}) {
      // Far cells can fall between two rows of pixels. What such a gap hides may be a drop, so it earns no slope.
      cv::Point to = from + direction;
      for (int gap = 0; gap < 3 && kAllCells.contains(to) && !cell_at(to).height && cell_at(to).upright == 0; ++gap)
        to += direction;
      if (!kAllCells.contains(to)) continue;
      const auto run = static_cast<float>(cv::norm(surface.middle_of(from + direction) - surface.middle_of(from)));
      // Far cells are so long that a slope could reach the top of a car, so the rise has a limit too.
      const bool open = cell_at(to).upright < std::ssize(cell_at(to).level_heights);
      const float rise = open ? std::min(limits.slope * run, 0.2F * surface.camera_height() + limits.step) : 0;
      join_if(to, height, std::max(limits.step, rise + 2 * relief.noise[to.y]));
    }
  }
  return joined;
}

/// Cells that are not ground take the mean of those beside and before them, so the surface carries on level.
void fill_gaps(const cv::Mat1b& joined, cv::Mat1f& heights) {
  for (int ring = 0; ring < kRings; ++ring) {
    for (int sector = 0; sector < kSectors; ++sector) {
      if (joined(ring, sector) != 0) continue;
      float sum = 0;
      float weight = 1e-6F;
      for (int y = std::max(ring - 1, 0); y <= std::min(ring + 1, kRings - 1); ++y) {
        for (int x = std::max(sector - 1, 0); x <= std::min(sector + 1, kSectors - 1); ++x) {
          const float trust = joined(y, x) != 0 ? 1 : y < ring ? 0.05F : 0;
          sum += trust * heights(y, x);
          weight += trust;
        }
      }
      heights(ring, sector) = sum / weight;
    }
  }
}

}  // namespace

cv::Mat1b follow_ground(const PixelRelief& relief, const Limits& limits, GroundSurface& surface) {
  const std::vector<Cell> cells = gather(relief, surface.camera_height());
  cv::Mat1b joined = grow(cells, relief, limits, surface);
  std::ranges::transform(cells, surface.heights[0], [](const Cell& cell) { return cell.height.value_or(0); });
  fill_gaps(joined, surface.heights);
  // A stone can fill a cell, and must not lift the ground with it. A median keeps slopes and steps.
  cv::medianBlur(surface.heights.clone(), surface.heights, 3);
  return joined;
}

}  // namespace terracut
