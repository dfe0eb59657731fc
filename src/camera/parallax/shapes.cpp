#include "parallax/shapes.hpp"

namespace terracut {
namespace {

/// Up a column, inverse depth stays the same on what is upright, and falls by `on_ground` from cell to cell on level
/// ground of any height. So this needs no knowledge of where the distant ground lies.
void judge_by_slant(const Parallax& parallax, float on_ground, cv::Mat1b& codes) {
  // The nearest two cells whose patches do not overlap.
  constexpr int kSpan = 2;
  // These are shares of the ground's own fall.
  constexpr float kMostNoise = 0.3F;
  constexpr float kUprightWithin = 0.3F;
  constexpr float kLevelWithin = 0.5F;
  const cv::Mat1f& found = parallax.inverse_depth;
  const float expected = kSpan * on_ground;
  for (int y = kSpan; y < found.rows; ++y) {
    for (int x = 0; x < found.cols; ++x) {
      if (found(y, x) == 0 || found(y - kSpan, x) == 0 ||
          std::hypot(parallax.noise(y, x), parallax.noise(y - kSpan, x)) > kMostNoise * expected)
        continue;
      const float share = (found(y, x) - found(y - kSpan, x)) / expected;
      const bool upright = std::abs(share) < kUprightWithin;
      if (!upright && std::abs(share - 1) > kLevelWithin) continue;
      for (int row = y - kSpan; row <= y; ++row) {
        if (found(row, x) > 0 && codes(row, x) != kObstacle) codes(row, x) = upright ? kObstacle : kGround;
      }
    }
  }
}

/// Ground is sheared from frame to frame, so few of its patches match above each other. One alone counts if it lies on
/// the near ground's plane.
void judge_by_height(const Parallax& parallax, const GroundFix& ground, cv::Mat1b& codes) {
  // In shares of the ray's own descent. Little may be above the plane, since that is where obstacles are.
  constexpr double kMostNoise = 0.06;
  constexpr double kHighest = 0.06;
  constexpr double kLowest = 0.1;
  for (int y = 0; y < codes.rows; ++y) {
    for (int x = 0; x < codes.cols; ++x) {
      const float inverse = parallax.inverse_depth(y, x);
      if (inverse == 0 || codes(y, x) != kUnknown || parallax.noise(y, x) > kMostNoise * inverse) continue;
      const double on_plane = ground.plane.at((x + 0.5) * parallax.cell_px - 0.5, (y + 0.5) * parallax.cell_px - 0.5) /
                              (ground.rig.fx * ground.rig.baseline_m);
      const double height = 1 - on_plane / inverse;
      if (height < kHighest && height > -kLowest) codes(y, x) = kGround;
    }
  }
}

/// What lies between the robot and distant ground, with nothing upright on the way, is nearly always ground too.
void join_ground_to_robot(cv::Range rows, cv::Mat1b& codes) {
  for (int x = 0; x < codes.cols; ++x) {
    std::uint8_t above = kUnknown;
    for (int y = rows.start; y < rows.end; ++y) {
      if (codes(y, x) == kUnknown && above == kGround) codes(y, x) = kGround;
      above = codes(y, x);
    }
  }
}

}  // namespace

void keep_supported(Parallax& parallax) {
  // Of a match's eight neighbours.
  constexpr int kLeastAgreeing = 3;
  // Along a wall that leads away, range changes by about this share from cell to cell.
  constexpr float kSlant = 0.03F;
  const cv::Mat1f found = parallax.inverse_depth.clone();
  for (int y = 0; y < found.rows; ++y) {
    for (int x = 0; x < found.cols; ++x) {
      if (found(y, x) == 0) continue;
      const float tolerance = 2 * parallax.noise(y, x) + kSlant * found(y, x);
      int count = 0;
      float sum = 0;
      for (int row = std::max(y - 1, 0); row <= std::min(y + 1, found.rows - 1); ++row) {
        for (int column = std::max(x - 1, 0); column <= std::min(x + 1, found.cols - 1); ++column) {
          if (found(row, column) == 0 || std::abs(found(row, column) - found(y, x)) > tolerance) continue;
          ++count;
          sum += found(row, column);
        }
      }
      parallax.inverse_depth(y, x) = count > kLeastAgreeing ? sum / static_cast<float>(count) : 0;
    }
  }
}

cv::Mat1b judge_shapes(const Parallax& parallax, const GroundFix& ground, cv::Range rows) {
  cv::Mat1b codes = cv::Mat1b::zeros(parallax.inverse_depth.size());
  judge_by_slant(parallax,
                 static_cast<float>(ground.plane.per_y * parallax.cell_px / (ground.rig.fx * ground.rig.baseline_m)),
                 codes);
  judge_by_height(parallax, ground, codes);
  join_ground_to_robot(rows, codes);
  return codes;
}

}  // namespace terracut
