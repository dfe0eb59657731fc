#include "terracut/camera/ground_map.hpp"

#include <opencv2/imgproc.hpp>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// Finds where each fine pixel of a segmentation is in the world.
class Placer {
 public:
  Placer(const Segmentation& result, const GroundSurface& surface) : result_(result), surface_(surface) {
    // A lone wrong match would be an obstacle in mid-air.
    cv::medianBlur(result.range.disparity, disparity_, 3);
  }

  std::optional<cv::Vec3f> measured(cv::Point pixel) const {
    if (result_.verdict.codes(pixel) == kUnknown || disparity_(pixel) == 0) return std::nullopt;
    const cv::Point2f at = pixel;
    return surface_.point_at(at.x, at.y, static_cast<float>(result_.range.depth_at(disparity_(pixel))));
  }

  std::uint8_t code(cv::Point pixel) const { return result_.rectified_mask(full(pixel)); }
  std::uint8_t confidence(cv::Point pixel) const { return result_.rectified_confidence(full(pixel)); }

  /// Whether range, where there is any, agrees that the pixel shows something at that depth.
  bool could_be_at(cv::Point pixel, float depth) const {
    const double expected = result_.range.depth_at(depth);
    return disparity_(pixel) == 0 || std::abs(disparity_(pixel) - expected) < 0.7 + 0.1 * expected;
  }

  /// Goes up a column of the image, which is outwards over the ground.
  template <class Visit>
  void for_each_point(int x, Visit visit) const {
    bool ground_before = false;
    for (cv::Point pixel(x, disparity_.rows - 1); pixel.y >= 0; --pixel.y) {
      const auto kind = static_cast<MaskCode>(code(pixel));
      std::optional<GroundPoint> point;
      if (const std::optional<cv::Vec3f> position = measured(pixel)) {
        point = {*position, kind, true, confidence(pixel)};
      } else if (kind == kGround || (kind == kObstacle && ground_before)) {
        const std::optional<cv::Vec3f> met = surface_.meet(static_cast<float>(x), static_cast<float>(pixel.y));
        // The foot itself lies on a border, where scores are weak. What stands on it tells more.
        const cv::Point judged(x, kind == kGround ? pixel.y : std::max(0, pixel.y - 3));
        if (met) point = {*met, kind, false, code(judged) == kind ? confidence(judged) : std::uint8_t{0}};
      }
      if (point) visit(*point);
      ground_before = kind == kGround && point.has_value();
    }
  }

 private:
  cv::Point full(cv::Point pixel) const {
    const int step = result_.range.step;
    return {std::min(pixel.x * step, result_.rectified_mask.cols - 1),
            std::min(pixel.y * step, result_.rectified_mask.rows - 1)};
  }

  const Segmentation& result_;
  const GroundSurface& surface_;
  cv::Mat1f disparity_;
};

void require_metres(const Segmentation& segmentation) {
  if (!segmentation.range.disparity.empty() && !segmentation.range.metric) {
    throw InputError(
        "a map or a cloud needs a calibration with a baseline: give --calib, or --intrinsics and --baseline");
  }
}

/// Returns, for each column of the image, how far ahead its nearest obstacle is.
std::vector<float> mark_obstacles(const Placer& placer, const GroundSurface& surface, int columns, const Robot& robot,
                                  double least_confidence, GroundMap& map) {
  std::vector<float> nearest(columns, HUGE_VALF);
  for (int x = 0; x < columns; ++x) {
    const auto mark = [&](const cv::Vec3f& position, GroundMap::Evidence evidence = GroundMap::kMeasured) {
      const cv::Point cell = map.cell_at(position[0], position[1]);
      if (cv::Rect({}, map.cells.size()).contains(cell)) {
        map.cells(cell) = GroundMap::kOccupied;
        map.evidence(cell) = std::max<std::uint8_t>(map.evidence(cell), evidence);
      }
      nearest[x] = std::min(nearest[x], position[0]);
    };
    std::optional<cv::Vec3f> last_ground;
    placer.for_each_point(x, [&](const GroundPoint& point) {
      const float height = point.position[2] - surface.height_under(point.position);
      if (point.code == kGround) {
        if (point.measured) last_ground = point.position;
      } else if (!point.measured) {
        nearest[x] = std::min(nearest[x], point.position[0]);
        if (point.confidence >= least_confidence) mark(point.position, GroundMap::kInferred);
      } else if (height < -robot.step_m) {
        mark(last_ground.value_or(point.position));
      } else if (height <= robot.clearance_m) {
        mark(point.position);
      }
    });
  }
  return nearest;
}

}  // namespace

void MapOptions::validate() const {
  require(resolution_m.value_or(1) >= 0.001 && resolution_m.value_or(1) <= 10,
          "--map-resolution must be 0.001 to 10 metres");
  require(least_confidence >= 0 && least_confidence <= 1, "--map-confidence must lie between 0 and 1");
}

cv::Vec3f GroundMap::middle_of(cv::Point cell) const {
  return cv::Vec3d((cell.x + 0.5) * resolution_m, -lowest_y_m() - (cell.y + 0.5) * resolution_m, 0);
}

cv::Point GroundMap::cell_at(double x_m, double y_m) const {
  const auto index = [&](double metres) { return cvFloor(std::clamp(metres / resolution_m, -1.0, kCells + 1.0)); };
  return {index(x_m), kCells - 1 - index(y_m - lowest_y_m())};
}

GroundMap make_map(const Segmentation& segmentation, const Robot& robot, const MapOptions& options) {
  options.validate();
  require_metres(segmentation);
  GroundMap map;
  const std::optional<GroundSurface>& found = segmentation.verdict.surface;
  map.resolution_m = options.resolution_m.value_or(found && found->camera_height() > 1.2F ? 0.1 : 0.05);
  if (!found) return map;

  const GroundSurface& surface = *found;
  const Placer placer(segmentation, surface);
  const cv::Rect2f image({}, segmentation.verdict.codes.size());
  const double least = 255 * options.least_confidence;
  const std::vector<float> nearest =
      mark_obstacles(placer, surface, segmentation.verdict.codes.cols, robot, least, map);
  // Each cell looks itself up in the image, so hidden ones find what hides them, and far ones leave no gaps.
  for (int row = 0; row < GroundMap::kCells; ++row) {
    for (int column = 0; column < GroundMap::kCells; ++column) {
      cv::Vec3f point = map.middle_of({column, row});
      point[2] = surface.height_under(point);
      const cv::Vec3f seen = surface.pixel_of(point);
      if (map.cells(row, column) == GroundMap::kOccupied || seen[2] <= 0 ||
          !image.contains({seen[0] + 0.5F, seen[1] + 0.5F}))
        continue;
      const cv::Point pixel(cvFloor(seen[0] + 0.5F), cvFloor(seen[1] + 0.5F));
      const bool inferred = placer.confidence(pixel) >= least && point[0] < nearest[pixel.x];
      if (placer.code(pixel) == kGround && placer.could_be_at(pixel, seen[2]) && (inferred || placer.measured(pixel))) {
        map.cells(row, column) = GroundMap::kFree;
        if (placer.measured(pixel))
          map.evidence(row, column) = point[0] < nearest[pixel.x] ? GroundMap::kMeasured : GroundMap::kMeasuredBeyond;
      }
    }
  }
  return map;
}

std::vector<GroundPoint> make_points(const Segmentation& segmentation) {
  require_metres(segmentation);
  std::vector<GroundPoint> points;
  if (!segmentation.verdict.surface) return points;
  const Placer placer(segmentation, *segmentation.verdict.surface);
  for (int x = 0; x < segmentation.verdict.codes.cols; ++x) {
    placer.for_each_point(x, [&](const GroundPoint& point) { points.push_back(point); });
  }
  return points;
}

}  // namespace terracut
