#pragma once

#include "camera/scenes.hpp"
#include "terracut/camera/map/mapper.hpp"

namespace terracut {

/// A small robot that drives along x, with odometry that starts far from the origin and facing elsewhere.
class Drive {
 public:
  GroundMap look(const World& world, double x_m, const std::function<void(Frame&)>& change = {}) {
    Frame frame = Shot(world, {{x_m, 0, 0.5}, 10}).frame;
    frame.depth_m.setTo(0, frame.depth_m > 6);
    const cv::Matx33d level(0, 0, 1, -1, 0, 0, 0, -1, 0);
    frame.pose = {odometry * cv::Affine3d(cv::Vec3d(0, 10 * CV_PI / 180, 0), {x_m, 0, 0.5}) * cv::Affine3d(level)};
    if (change) change(frame);
    last = segmenter_.process(frame);
    mapper.add(last);
    return mapper.ahead();
  }

  cv::Affine3d odometry{cv::Vec3d(0, 0, 0.7), {500'000, 4'000'000, 30}};
  Mapper mapper{{}, {}};
  Segmentation last;

 private:
  Segmenter segmenter_;
};

}  // namespace terracut
