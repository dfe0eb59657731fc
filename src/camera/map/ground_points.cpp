#include <opencv2/imgproc.hpp>

#include "terracut/base/error.hpp"
#include "terracut/camera/ground_map.hpp"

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

}  // namespace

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
