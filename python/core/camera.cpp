#include <opencv2/imgproc.hpp>

#include "frames.hpp"
#include "keywords.hpp"
#include "published.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/jobs/model_output.hpp"
#include "terracut/report/overlay.hpp"

namespace terracut::python {
namespace {

/// A covered lens still gives scraps of range, in fewer than one pixel in this many.
constexpr std::size_t kLeastRangeOneIn = 5;

using Result = CameraResult;
using Optional = std::optional<PackedArray>;

/// What a pickle needs beside the keywords, so that it depends on no file.
using Contents = std::tuple<nb::bytes, std::vector<nb::bytes>>;

/// Python's threads may share one, so it serves them in turn.
class Camera {
 public:
  Camera(const nb::dict& keywords, const Optional& body, const std::optional<Contents>& contents) {
    CameraSettings settings = CameraSettings::of(keywords);
    CameraOptions& options = settings.camera;
    std::optional<CameraModel> model;
    if (body) options.segmenter.robot.body = mat_of(*body).clone();
    if (contents) {
      model = std::get<CameraModel>(decode_model(view_of(std::get<0>(*contents))).model);
      for (const nb::bytes& text : std::get<1>(*contents)) options.sensor.calibration_texts.emplace_back(view_of(text));
    }
    threads_ = settings.threads;
    pipeline_ = std::make_unique<CameraPipeline>(options, std::move(model));
    pipeline_->sensor();
    pipeline_->want({.around = true});
    if (!options.model.empty()) output_.continues(options.model);
  }

  /// A frame is over too soon for Ctrl-C to need a thread of its own.
  template <class Work>
  auto use(Work work) {
    std::optional<decltype(work(*pipeline_))> result;
    act([&](CameraPipeline& pipeline) { result = work(pipeline); });
    return std::move(result).value();  // NOLINT(bugprone-unchecked-optional-access)
  }

  void act(const std::function<void(CameraPipeline&)>& work) {
    const nb::gil_scoped_release release;
    const std::lock_guard lock(mutex_);
    on_threads(threads_, [&] { work(*pipeline_); });
  }

  /// These are for within act(). Warnings wait for take_warnings().
  void save(const Path& path, const CameraModel& model) {
    output_.save(path, model, {.on_warning = [this](std::string_view text) { warnings_.emplace_back(text); }});
  }
  void save_or_warn(const Path& path, const CameraModel& model) {
    try {
      save(path, model);
    } catch (const Error& error) {
      warnings_.emplace_back(error.what());
    }
  }

  nb::list take_warnings() {
    nb::list texts;
    for (const std::string& text : use([&](CameraPipeline& /*pipeline*/) { return std::exchange(warnings_, {}); }))
      texts.append(message_of(text));
    return texts;
  }

 private:
  int threads_ = 0;
  std::unique_ptr<CameraPipeline> pipeline_;
  ModelOutput output_;
  std::vector<std::string> warnings_;
  std::mutex mutex_;
};

Contents contents_of(Camera& camera) {
  std::vector<nb::bytes> texts;
  for (const std::string& text :
       camera.use([](CameraPipeline& pipeline) { return pipeline.sensor().calibration_texts(); }))
    texts.push_back(bytes_of(text));
  return {bytes_of(camera.use([](CameraPipeline& pipeline) { return encode_model(pipeline.segmenter().model()); })),
          texts};
}

/// All that the options came to, less the files that they name.
nb::dict settled_keywords(Camera& camera) {
  CameraSettings settings;
  settings.camera = camera.use([](CameraPipeline& pipeline) { return pipeline.options(); });
  nb::dict keywords;
  for (const Option& option : settings.options()) {
    const bool names_files =
        std::holds_alternative<Path*>(option.target) || std::holds_alternative<std::vector<Path>*>(option.target);
    if (!names_files) keywords[option.name.c_str()] = option.text();
  }
  return keywords;
}

void bind_segmenter(nb::module_& module) {
  nb::class_<Camera>(module, "Segmenter")
      .def(nb::init<const nb::dict&, const Optional&, const std::optional<Contents>&>(), nb::arg(), nb::arg().none(),
           nb::arg().none())
      .def("process",
           [](Camera& camera, nb::handle frame) {
             const RawFrame raw = raw_frame_of(frame);
             return camera.use([&](CameraPipeline& pipeline) { return pipeline.process(raw); });
           })
      .def("classify",
           [](Camera& camera, nb::handle frame) {
             const RawFrame raw = raw_frame_of(frame);
             return camera.use([&](CameraPipeline& pipeline) {
               return Result{
                   pipeline.segmenter().classify(picture_in(raw.left.pixels, raw.left.encoding), raw.features)};
             });
           })
      .def("describe",
           [](Camera& camera, nb::handle described) {
             const RosCamera ros = ros_camera_of(described);
             return camera.use([&](CameraPipeline& pipeline) {
               pipeline.sensor().describe(ros);
               return pipeline.sensor().has_lens() &&
                      (ros.partner != RosCamera::Partner::kRight || pipeline.sensor().has_baseline());
             });
           })
      .def("save",
           [](Camera& camera, const Path& path) {
             camera.act([&](CameraPipeline& pipeline) { camera.save(path, pipeline.segmenter().model()); });
           })
      .def("autosave",
           [](Camera& camera, const Path& path) {
             camera.act([&](CameraPipeline& pipeline) {
               pipeline.autosave([&camera, path](const CameraModel& model) { camera.save_or_warn(path, model); });
             });
           })
      .def("reconfigure",
           [](Camera& camera, const nb::dict& keywords) {
             CameraSettings settings;
             settings.camera = camera.use([](CameraPipeline& pipeline) { return pipeline.options(); });
             Options options = settings.options();
             set_keywords(options, keywords);
             camera.act([&](CameraPipeline& pipeline) {
               settings.camera.segmenter.frozen = !pipeline.segmenter().learning();
               pipeline.reconfigure(settings.camera.segmenter, settings.camera.map);
             });
           })
      .def("take_warnings", &Camera::take_warnings)
      .def("contents", contents_of)
      .def("keywords", settled_keywords)
      .def("body",
           [](Camera& camera) {
             const cv::Mat body =
                 camera.use([](CameraPipeline& pipeline) { return pipeline.options().segmenter.robot.body; });
             return body.empty() ? nb::none() : array_of(body);
           })
      .def_prop_rw(
          "learning",
          [](Camera& camera) {
            return camera.use([](CameraPipeline& pipeline) { return pipeline.segmenter().learning(); });
          },
          [](Camera& camera, bool learning) {
            camera.act([&](CameraPipeline& pipeline) { pipeline.segmenter().set_learning(learning); });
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

nb::object overlay_of(const Result& result) {
  require(!result.image.empty(), "only a result of process has an overlay");
  cv::Mat picture = overlay(result.image, result.segmentation);
  cv::cvtColor(picture, picture, cv::COLOR_BGR2RGB);
  return array_of(picture);
}

void bind_results(nb::module_& module) {
  const auto image = [](cv::Mat1b Segmentation::* member) {
    return [member](const Result& result) { return array_of(result.segmentation.*member); };
  };
  nb::class_<Result> binding(module, "Segmentation",
                             "One frame's result. Images are on the pixel grid of its left image.");
  binding.def_prop_ro("mask", image(&Segmentation::mask), "The best guess: 0 unknown, 1 ground, 2 not ground.")
      .def_prop_ro("teacher", image(&Segmentation::teacher), "What geometry alone said.")
      .def_prop_ro("confidence", image(&Segmentation::confidence), "255 is surest.")
      .def_prop_ro(
          "accuracy", [](const Result& result) { return result.segmentation.accuracy; },
          "How much of the teacher's labels appearance got right, before it learned from them.")
      .def_prop_ro(
          "camera_height",
          [](const Result& result) {
            const std::optional<GroundSurface>& surface = result.segmentation.verdict.surface;
            return surface && result.segmentation.range.metric ? std::optional(surface->camera_height()) : std::nullopt;
          },
          "In metres. None if the frame shows no ground, or has no calibration.")
      .def(
          "map",
          [](const Result& result) {
            const GroundMap map = without_gil([&] { return result.map(); });
            return std::pair(array_of(map.cells), map.resolution_m);
          },
          "The image that --write map saves, and the side of its cells in metres.")
      .def("points", points_of, "What --write cloud saves: positions, label, measured and confidence.")
      .def("overlay", overlay_of, "The picture that --write overlay saves, as RGB.")
      .def_prop_ro("has_metres", [](const Result& result) { return result.segmentation.range.metric; })
      .def_prop_ro("has_range",
                   [](const Result& result) {
                     const cv::Mat1f& disparity = result.segmentation.range.disparity;
                     return !disparity.empty() &&
                            cv::countNonZero(disparity) > static_cast<int>(disparity.total() / kLeastRangeOneIn);
                   })
      .def_prop_ro(
          "pose_complaint", [](const Result& result) { return result.pose_complaint; },
          "Why the pose was of no use, or empty.");
  bind_costmap(module, binding);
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
