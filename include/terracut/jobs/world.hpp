#pragma once

/// Made-up scenes with known truth, for the demo and for tests. Lengths are metres, with x ahead, y left and z up.

#include <opencv2/core/matx.hpp>

#include "terracut/camera/sensor/frame.hpp"
#include "terracut/cloud/training.hpp"

namespace terracut {

struct Block {
  cv::Vec3d low;
  cv::Vec3d high;
  cv::Vec3d colour;  ///< BGR, from 0 to 255.
  /// Whether its top can be driven on.
  bool ground = false;
  /// Tips it up ahead, about the near edge of its top.
  double slope_degrees = 0;
};

struct World {
  std::vector<Block> blocks;
  bool shadows = true;

  /// A road with verges, hedges, houses and parked vans.
  static World street(std::uint64_t seed);
};

struct Viewpoint {
  cv::Vec3d position;
  double pitch_down_degrees = 0;
};

struct Rendering {
  cv::Mat3b image;
  cv::Mat1f depth_m;  ///< 0 for the sky.
  cv::Mat1b truth;    ///< MaskCodes.
};

/// The rig must have a size.
Rendering render(const World& world, const Rig& rig, const Viewpoint& viewpoint);

/// A scan of rolling ground (code 1), with buildings (2), trees (3) and vehicles (4), `side_m` across.
LabelledCloud generate_town(double side_m, std::uint64_t seed);

}  // namespace terracut
