#include <tbb/parallel_for.h>

#include <opencv2/core.hpp>

#include "terracut/base/random.hpp"
#include "terracut/jobs/world.hpp"

namespace terracut {
namespace {

cv::Matx33d pitched_up(double degrees) {
  const double cosine = std::cos(degrees * CV_PI / 180);
  const double sine = std::sin(degrees * CV_PI / 180);
  return {cosine, 0, -sine, 0, 1, 0, sine, 0, cosine};
}

struct Hit {
  double distance = HUGE_VAL;
  const Block* block = nullptr;
  int axis = 0;
};

Hit trace(const World& world, const cv::Vec3d& world_origin, const cv::Vec3d& world_direction) {
  Hit nearest;
  for (const Block& block : world.blocks) {
    cv::Vec3d origin = world_origin;
    cv::Vec3d direction = world_direction;
    if (block.slope_degrees != 0) {
      const cv::Vec3d pivot(block.low[0], 0, block.high[2]);
      const cv::Matx33d block_from_world = pitched_up(-block.slope_degrees);
      origin = block_from_world * (origin - pivot) + pivot;
      direction = block_from_world * direction;
    }
    Hit entry{1e-6, nullptr};
    double exit = nearest.distance;
    for (int axis = 0; axis < 3 && entry.distance < exit; ++axis) {
      const double one = (block.low[axis] - origin[axis]) / direction[axis];
      const double other = (block.high[axis] - origin[axis]) / direction[axis];
      if (std::min(one, other) > entry.distance) entry = {std::min(one, other), &block, axis};
      exit = std::min(exit, std::max(one, other));
    }
    if (entry.block != nullptr && entry.distance < exit) nearest = entry;
  }
  return nearest;
}

double smooth_noise(double u, double v) {
  const auto at = [](double x, double y) {
    const auto key =
        static_cast<std::uint64_t>(static_cast<std::int64_t>(x) * 1'000'003 + static_cast<std::int64_t>(y));
    return static_cast<double>(Random::mix(key) >> 40U) * 0x1p-23 - 1;
  };
  const double x = std::floor(u);
  const double y = std::floor(v);
  return std::lerp(std::lerp(at(x, y), at(x + 1, y), u - x), std::lerp(at(x, y + 1), at(x + 1, y + 1), u - x), v - y);
}

/// Detail finer than a pixel's `footprint` is left out, or the two cameras would see different noise.
double texture(double u, double v, double footprint) {
  double sum = 0;
  for (int octave = 0; octave < 6; ++octave) {
    const double size = 1.6 / std::pow(2.7, octave);
    if (size < footprint) break;
    sum += std::min(1.0, size / footprint - 1) * smooth_noise(u / size, v / size);
  }
  return 1 + 0.11 * sum;
}

}  // namespace

Rendering render(const World& world, const Rig& rig, const Viewpoint& viewpoint) {
  const cv::Vec3d to_sun(0.25, 0.7, 0.67);
  const cv::Matx33d world_from_camera = pitched_up(-viewpoint.pitch_down_degrees);
  Rendering result{cv::Mat3b(rig.size), cv::Mat1f::zeros(rig.size), cv::Mat1b(rig.size, kObstacle)};
  tbb::parallel_for(0, rig.size.height, [&](int y) {
    for (int x = 0; x < rig.size.width; ++x) {
      const cv::Vec3d ray =
          world_from_camera * cv::Vec3d(1, (rig.cx - x + 1e-4) / rig.fx, (rig.cy - y + 1e-4) / rig.fy);
      const Hit hit = trace(world, viewpoint.position, ray);
      if (hit.block == nullptr) {
        result.image(y, x) = cv::Vec3d(245, 220 - 90 * ray[2], 200 - 160 * ray[2]);
        continue;
      }
      const cv::Vec3d point = viewpoint.position + (hit.distance - 1e-4) * ray;
      const bool lit = !world.shadows || trace(world, point, to_sun).block == nullptr;
      const double light = (lit ? 1 : 0.6) * (0.8 + 0.1 * hit.axis);
      const double footprint = hit.distance / rig.fx / std::sqrt(std::max(0.02, std::abs(ray[hit.axis])));
      result.image(y, x) =
          hit.block->colour * light * texture(point[(hit.axis + 1) % 3], point[(hit.axis + 2) % 3], footprint);
      result.depth_m(y, x) = static_cast<float>(hit.distance);
      if (hit.block->ground && hit.axis == 2) result.truth(y, x) = kGround;
    }
  });
  return result;
}

World World::street(std::uint64_t seed) {
  Random random(seed);
  World world{{{{-10, -3.5, -1}, {300, 3.5, 0}, {128, 126, 124}, true},
               {{-10, 3.5, -1}, {300, 60, 0}, {105, 155, 165}, true},
               {{-10, -60, -1}, {300, -3.5, 0}, {105, 155, 165}, true}}};
  for (int plot = 0; plot < 7; ++plot) {
    for (const double side : {-1.0, 1.0}) {
      const double start = 4 + 15 * plot + random.uniform(0, 4);
      const auto add = [&](double length, double near, double far, double height, const cv::Vec3d& colour) {
        world.blocks.push_back({{start, std::min(side * near, side * far), 0},
                                {start + length, std::max(side * near, side * far), height},
                                colour});
      };
      add(9, 8, 16, random.uniform(4, 8), {random.uniform(70, 110), random.uniform(90, 130), random.uniform(170, 220)});
      add(random.uniform(6, 11), 5.2, 6.2, random.uniform(1, 1.8F), {50, 115, 55});
      if ((plot + (side > 0)) % 3 == 0)
        add(4.2, 1.9, 3.5, 1.7, {random.uniform(170, 220), random.uniform(70, 120), 60});
    }
  }
  return world;
}

}  // namespace terracut
