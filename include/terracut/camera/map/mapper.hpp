#pragma once

#include "terracut/camera/ground_map.hpp"
#include "terracut/camera/map/pose_check.hpp"
#include "terracut/camera/map/site_map.hpp"

namespace terracut {

/// Makes the map of each frame in turn. Where frames have poses, a map also holds what earlier frames saw.
class Mapper {
 public:
  /// Throws ArgumentError for bad options.
  Mapper(Robot robot, const MapOptions& options);

  /// What was seen stays, unless the cells change their size.
  void reconfigure(Robot robot, const MapOptions& options);

  /// Throws InputError if the range has no metres.
  void add(const Segmentation& frame);

  /// From the ground under the last frame's camera. It looks ahead.
  GroundMap ahead() const;
  /// The same knowledge on all sides, in the poses' world, with the last frame's camera near the middle.
  /// Nothing if that frame had no usable pose.
  std::optional<GroundMap> around() const;

  /// From now on, it also keeps all that it has seen, for site().
  void keep_site() { site_.emplace(); }
  const std::optional<SiteMap>& site() const { return site_; }

  const PoseCheck& pose_check() const { return pose_check_; }

 private:
  /// Returns the ground under the camera in the memory's frame.
  cv::Affine3d place(const Segmentation& frame, const cv::Affine3d& camera_from_ground,
                     const PoseCheck::Verdict& verdict);
  void render(const cv::Affine3d& grid_from_memory, GroundMap& map) const;

  Robot robot_;
  MapOptions options_;
  PoseCheck pose_check_;
  std::optional<ElevationMap> memory_;
  cv::Affine3d memory_from_ground_ = cv::Affine3d::Identity();
  cv::Vec3d counted_place_;  ///< Where travel was last added up.
  /// Nothing while frames have no usable pose.
  std::optional<cv::Affine3d> memory_from_world_;
  /// Turns the poses' world so that z is up. It differs from the identity only for a world that knows no gravity.
  std::optional<cv::Affine3d> level_from_world_;
  std::optional<SiteMap> site_;
};

}  // namespace terracut
