#include "published.hpp"

#include <opencv2/core/quaternion.hpp>

namespace terracut::python {
namespace {

/// A frame's map as ROS publishes it: in the poses' world if it remembers, and otherwise in the frame of the ground.
struct Published {
  Costmap costmap;
  cv::Mat1f heights_m;
  bool in_world = false;
  cv::Affine3d camera_from_ground, world_from_camera;
};

Published published(const CameraResult& result) {
  const Segmentation& frame = result.segmentation;
  const bool in_world = result.around && frame.pose && frame.pose->z_is_up;
  const GroundMap map = in_world ? *result.around : result.map();
  Published all{Costmap::of(map, result.robot), {}, in_world, frame.camera_from_ground()};
  cv::flip(map.heights_m, all.heights_m, 0);
  if (in_world) all.world_from_camera = frame.pose->world_from_camera;
  const cv::Affine3d camera_from_map = in_world ? all.world_from_camera.inv() : all.camera_from_ground;
  for (std::vector<cv::Vec3f>* points : {&all.costmap.ground, &all.costmap.obstacles}) {
    for (cv::Vec3f& point : *points) point = camera_from_map * cv::Vec3d(point);
  }
  return all;
}

/// x, y and z, and a quaternion's x, y, z and w.
nb::object numbers_of(const cv::Affine3d& transform) {
  const cv::Quatd turn = cv::Quatd::createFromRotMat(transform.rotation());
  const cv::Vec3d shift = transform.translation();
  const double sign = turn.w < 0 ? -1 : 1;
  return array_of<double>(
      std::vector{shift[0], shift[1], shift[2], sign * turn.x, sign * turn.y, sign * turn.z, sign * turn.w});
}

}  // namespace

void bind_costmap(nb::module_& module, nb::class_<CameraResult>& result) {
  nb::class_<Published>(module, "Costmap")
      .def_ro("in_world", &Published::in_world)
      .def_prop_ro("resolution", [](const Published& all) { return all.costmap.resolution_m; })
      .def_prop_ro("origin",
                   [](const Published& all) { return std::pair(all.costmap.origin_m.x, all.costmap.origin_m.y); })
      .def_prop_ro("costs", [](const Published& all) { return array_of(all.costmap.costs); })
      .def_prop_ro("inferred_costs", [](const Published& all) { return array_of(all.costmap.inferred_costs); })
      .def_prop_ro("heights", [](const Published& all) { return array_of(all.heights_m); })
      .def_prop_ro("ground", [](const Published& all) { return array_of<float>(all.costmap.ground); })
      .def_prop_ro("obstacles", [](const Published& all) { return array_of<float>(all.costmap.obstacles); })
      .def_prop_ro("camera_from_ground", [](const Published& all) { return numbers_of(all.camera_from_ground); })
      .def_prop_ro("world_from_camera", [](const Published& all) { return numbers_of(all.world_from_camera); });
  result.def("costmap", published, nb::call_guard<nb::gil_scoped_release>(),
             "The map as a planner takes it, which the ROS node publishes. With poses it is in their world.");
}

}  // namespace terracut::python
