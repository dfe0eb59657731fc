#include "camera.hpp"

#include "terracut/cli/commands.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/io/model_file.hpp"
#include "terracut/jobs/live.hpp"
#include "terracut/jobs/model_output.hpp"

namespace terracut::python {
namespace {

/// Python's threads may share one, so it serves them in turn.
class Camera {
 public:
  Camera(const Arguments& arguments, const std::optional<PackedArray>& body, const std::optional<nb::bytes>& model)
      : settings_(parse_camera_settings(words_of(arguments))) {
    if (body) settings_.options.segmenter.robot.body = mat_of(*body).clone();
    live_.emplace(settings_.options,
                  model ? std::optional(std::get<CameraModel>(decode_model(view_of(*model)).model)) : std::nullopt);
  }

  /// A frame is over too soon for Ctrl-C to need a thread of its own.
  template <class Work>
  void use(Work work) {
    const nb::gil_scoped_release release;
    const std::lock_guard lock(mutex_);
    on_threads(settings_.threads, [&] { work(*live_); });
  }

  template <class Work>
  Result label(Work work) {
    Result result{{}, settings_.options.segmenter.robot, settings_.options.map};
    use([&](LiveCamera& live) { result.segmentation = work(live); });
    return result;
  }

 private:
  CameraSettings settings_;
  std::optional<LiveCamera> live_;
  std::mutex mutex_;
};

using Optional = std::optional<PackedArray>;

cv::Mat mat_or_none(const Optional& array) { return array ? mat_of(*array) : cv::Mat(); }
cv::Mat picture_of(const Picture& picture) { return picture_in(mat_of(picture.first), picture.second); }

void bind_segmenter(nb::module_& module) {
  const auto none = [] { return nb::arg().none(); };
  nb::class_<Camera>(module, "Segmenter")
      .def(nb::init<const Arguments&, const Optional&, const std::optional<nb::bytes>&>(), nb::arg(), none(), none())
      .def(
          "process",
          [](Camera& camera, const Picture& left, const std::optional<Picture>& right, const Optional& depth,
             const Optional& disparity, const Optional& features) {
            return camera.label([&](LiveCamera& live) {
              return live.process({.left = picture_of(left),
                                   .right = right ? picture_of(*right) : cv::Mat(),
                                   .depth_m = mat_or_none(depth),
                                   .disparity = mat_or_none(disparity),
                                   .features = mat_or_none(features)});
            });
          },
          nb::arg(), none(), none(), none(), none())
      .def(
          "classify",
          [](Camera& camera, const Picture& image, const Optional& features) {
            return camera.label(
                [&](LiveCamera& live) { return live.segmenter().classify(picture_of(image), mat_or_none(features)); });
          },
          nb::arg(), none())
      .def("set_camera_infos",
           [](Camera& camera, const std::vector<std::string>& texts, bool rectified) {
             camera.use([&](LiveCamera& live) { live.set_camera_infos(texts, rectified); });
           })
      .def("save",
           [](Camera& camera, const Path& path) {
             camera.use([&](LiveCamera& live) { ModelOutput().save(path, live.segmenter().model()); });
           })
      .def("to_bytes",
           [](Camera& camera) {
             std::string bytes;
             camera.use([&](LiveCamera& live) { bytes = encode_model(live.segmenter().model()); });
             return bytes_of(bytes);
           })
      .def_prop_rw(
          "learning",
          [](Camera& camera) {
            bool learning = false;
            camera.use([&](LiveCamera& live) { learning = live.segmenter().learning(); });
            return learning;
          },
          [](Camera& camera, bool learning) {
            camera.use([&](LiveCamera& live) { live.segmenter().set_learning(learning); });
          });
}

template <class Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release release;
  return work();
}

nb::dict points_of(const Result& result) {
  std::vector<cv::Vec3f> positions;
  std::array<std::vector<std::uint8_t>, 3> columns;
  for (const GroundPoint& point : without_gil([&] { return make_points(result.segmentation); })) {
    positions.push_back(point.position);
    columns[0].push_back(point.code);
    columns[1].push_back(point.measured);
    columns[2].push_back(point.confidence);
  }
  nb::dict points;
  points["positions"] = array_of<float>(std::move(positions));
  points["label"] = array_of<std::uint8_t>(std::move(columns[0]));
  points["measured"] = array_of<bool>(std::move(columns[1]));
  points["confidence"] = array_of<std::uint8_t>(std::move(columns[2]));
  return points;
}

void bind_results(nb::module_& module) {
  const auto image = [](cv::Mat1b Segmentation::*member) {
    return [member](const Result& result) { return array_of(result.segmentation.*member); };
  };
  nb::class_<Result>(module, "Segmentation", "One frame's result. Images are on the pixel grid of its left image.")
      .def_prop_ro("mask", image(&Segmentation::mask), "The best guess: 0 unknown, 1 ground, 2 not ground.")
      .def_prop_ro("teacher", image(&Segmentation::teacher), "What geometry alone said.")
      .def_prop_ro("confidence", image(&Segmentation::confidence), "255 is surest.")
      .def_prop_ro(
          "accuracy", [](const Result& result) { return result.segmentation.accuracy; },
          "How much of the teacher's labels appearance got right, before it learned from them.")
      .def_prop_ro(
          "camera_height",
          [](const Result& result) {
            const std::optional<GroundSurface>& surface = result.segmentation.lesson.surface;
            return surface && result.segmentation.range.metric ? std::optional(surface->camera_height()) : std::nullopt;
          },
          "In metres. None if the frame shows no ground, or has no calibration.")
      .def(
          "map",
          [](const Result& result) {
            const GroundMap map = without_gil([&] { return make_map(result.segmentation, result.robot, result.map); });
            return std::pair(array_of(map.cells), map.resolution_m);
          },
          "The image that --write map saves, and the side of its cells in metres.")
      .def("points", points_of, "What --write cloud saves: positions, label, measured and confidence.")
      .def(
          "plan",
          [](const Result& result) {
            return without_gil([&] { return make_costmap(result.segmentation, result.robot, result.map); });
          },
          "What the ROS node publishes.");

  nb::class_<Costmap>(module, "Costmap")
      .def(nb::init<>())
      .def("unknown", &Costmap::unknown)
      .def_ro("found_ground", &Costmap::found_ground)
      .def_ro("resolution", &Costmap::resolution_m)
      .def_prop_ro("lowest_y", &Costmap::lowest_y_m)
      .def_prop_ro("occupancy", [](const Costmap& plan) { return array_of(plan.occupancy); })
      .def_prop_ro("inferred_cost", [](const Costmap& plan) { return array_of(plan.inferred_cost); })
      .def_prop_ro("ground", [](const Costmap& plan) { return array_of<float>(plan.ground); })
      .def_prop_ro("obstacles", [](const Costmap& plan) { return array_of<float>(plan.obstacles); })
      .def_prop_ro("camera_from_ground",
                   [](const Costmap& plan) { return array_of(cv::Mat(plan.camera_from_ground.matrix)); })
      .def_prop_ro("quaternion", [](const Costmap& plan) { return array_of<double>(plan.quaternion()); });
}

}  // namespace

void bind_camera(nb::module_& module) {
  bind_results(module);
  bind_segmenter(module);
  module.def("decode_image", [](const nb::bytes& data) {
    const std::string_view bytes = view_of(data);
    return array_of(without_gil([&] { return decode_image(bytes); }));
  });
}

}  // namespace terracut::python
