#include <tbb/task_arena.h>

#include "frames.hpp"
#include "keywords.hpp"
#include "terracut/cli/program.hpp"
#include "terracut/io/image_file.hpp"

namespace terracut::python {
namespace {

/// Calls Python from any thread, and turns what it raises into the library's own errors.
template <class Work>
auto in_python(Work work) -> decltype(work()) {
  const nb::gil_scoped_acquire acquire;
  try {
    return work();
  } catch (const nb::python_error& error) {
    const std::string message =
        nb::cast<std::string>(nb::str(error.value()).attr("encode")("utf-8", "replace").attr("decode")());
    if (error.matches(nb::module_::import_("terracut.errors").attr("InputError"))) throw InputError("{}", message);
    if (error.matches(nb::module_::import_("terracut.errors").attr("MissingLibraryError")))
      throw MissingLibrary("{}", message);
    if (error.matches(PyExc_OSError)) throw OutputError("{}", message);
    throw Error("{}", message);
  }
}

/// A Python object that is closed and let go, with the GIL, on whichever thread ends its life.
struct Held {
  nb::object object;

  Held() = default;
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() {
    const nb::gil_scoped_acquire acquire;
    if (object.is_valid() && !nb::steal(PyObject_CallMethod(object.ptr(), "close", nullptr)).is_valid()) PyErr_Clear();
    object.reset();
  }
};

/// A copy that no longer needs the arrays that it was made from.
RawFrame owned(RawFrame frame) {
  for (cv::Mat* image : {&frame.left.pixels, &frame.right.pixels, &frame.depth}) *image = image->clone();
  return frame;
}

class BagSource : public FrameSource {
 public:
  BagSource(nb::handle extensions, const Path& path, const RecordingOptions& options) : path_(path) {
    in_python([&] {
      nb::dict topics;
      for (const auto& [role, topic] : {std::pair{"left", options.left},
                                        {"right", options.right},
                                        {"rgb", options.rgb},
                                        {"depth", options.depth},
                                        {"lidar", options.lidar}})
        topics[role] = topic.string();
      const std::string poses = std::filesystem::is_regular_file(options.poses) ? "none" : options.poses.string();
      const nb::object& bag = reader_.object = extensions.attr("open_bag")(path, topics, options.pair_within_s, poses);
      size_ = nb::cast<std::size_t>(bag.attr("size"));
      camera_ = ros_camera_of(bag.attr("camera"));
    });
  }

  std::optional<PendingFrame> next() override {
    return in_python([&]() -> std::optional<PendingFrame> {
      const nb::object item = reader_.object.attr("next")();
      if (item.is_none()) return std::nullopt;
      const std::string name = fmt::format("{:06}", next_++);
      if (nb::isinstance<nb::str>(item))
        return PendingFrame{
            name, [cause = nb::cast<std::string>(item)](RawFrame& /*frame*/) { throw InputError("{}", cause); }};
      RawFrame raw = owned(raw_frame_of(item));
      raw.name = name;
      return PendingFrame{name, [raw](RawFrame& frame) { frame = raw; }};
    });
  }

  std::size_t size() const override { return size_; }
  std::size_t dropped() const override {
    return in_python([&] { return nb::cast<std::size_t>(reader_.object.attr("dropped")()); });
  }
  bool needs_baseline() const override { return camera_.partner == RosCamera::Partner::kRight; }
  std::optional<RosCamera> ros_camera() const override { return camera_; }
  std::vector<Path> inputs() const override { return {path_}; }

 private:
  Path path_;
  Held reader_;
  RosCamera camera_;
  std::size_t size_ = 0;
  std::size_t next_ = 0;
};

class PythonSink : public ResultSink {
 public:
  /// `open` makes the Python object.
  explicit PythonSink(const std::function<nb::object()>& open) {
    in_python([&] { writer_.object = open(); });
  }

  void add(const std::string& frame, const CameraResult& result) override {
    in_python([&] { writer_.object.attr("add")(text_of(frame), CameraResult(result)); });
  }
  void finish() override {
    in_python([&] { writer_.object.attr("finish")(); });
  }

 private:
  Held writer_;
};

Dispatcher dispatcher_of(nb::handle extensions, const std::string& scheduler, const Progress& progress) {
  return [extensions, scheduler, &progress](const std::vector<std::string>& tasks, const auto& done) {
    std::exception_ptr failure;  // It must come out as it is, and not as what Python would make of it.
    in_python([&] {
      nb::list encoded;
      for (const std::string& task : tasks) encoded.append(bytes_of(task));
      const auto on_done = [&](std::size_t task, const nb::bytes& outcome) {
        try {
          done(task, view_of(outcome));
        } catch (const Error&) {
          failure = std::current_exception();
        }
      };
      const auto stop_wanted = [&] { return failure || (progress.stop_wanted && progress.stop_wanted()); };
      extensions.attr("dispatch")(scheduler, encoded, nb::cpp_function(on_done), nb::cpp_function(stop_wanted));
    });
    if (failure) std::rethrow_exception(failure);
    progress.check();
  };
}

/// The object must outlive the result.
Extensions extensions_of(nb::handle object) {
  return {[object](const Path& path, const RecordingOptions& options) {
            return std::make_unique<BagSource>(object, path, options);
          },
          [object](const Path& path) {
            return std::make_unique<PythonSink>([&] { return object.attr("open_bag_writer")(path); });
          },
          [object] { return std::make_unique<PythonSink>([&] { return object.attr("open_viewer")(); }); },
          [object](const std::string& scheduler, const Progress& progress) {
            return dispatcher_of(object, scheduler, progress);
          }};
}

Command command_named(const std::string& name) {
  std::vector<Command> commands = make_commands();
  const auto found = std::ranges::find(commands, name, &Command::name);
  require(found != commands.end(), "there is no command {}", name);
  return *found;
}

std::string call(const std::string& name, const nb::dict& keywords, const nb::object& extensions,
                 const nb::object& warn, const nb::object& on_progress) {
  Command command = command_named(name);
  set_keywords(command.options, keywords);
  for (const Option& option : command.options)
    require(option.use == Option::kOptional || option.given, "--{} is required", option.name);
  Summary summary;
  run_interruptibly(0, warn, on_progress,
                    [&](const Progress& progress) { summary = command.start(extensions_of(extensions), progress); });
  return as_json(summary);
}

nb::list keywords_of(const std::string& name) {
  if (name == "Segmenter") return describe_keywords(CameraSettings().options());
  return describe_keywords(name == "Classifier" ? CloudSettings().options() : command_named(name).options);
}

}  // namespace

void bind_commands(nb::module_& module) {
  module.def("run_program", [](const std::vector<nb::bytes>& arguments, const nb::object& extensions) {
    std::vector<std::string> words(arguments.size());
    std::ranges::transform(arguments, words.begin(), view_of);
    const nb::gil_scoped_release release;
    return run_program(std::move(words), extensions_of(extensions));
  });
  module.def("call", call, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("keywords_of", keywords_of);
  module.def("classify_task", [](const nb::bytes& task) {
    const std::string_view bytes = view_of(task);
    std::string outcome;
    {
      // A worker runs as many tasks at once as it has threads.
      const nb::gil_scoped_release release;
      outcome = tbb::task_arena(1).execute([&] { return classify_task(bytes); });
    }
    return bytes_of(outcome);
  });
  module.def("failed_outcome", [](const std::string& cause) { return bytes_of(failed_outcome(cause)); });
}

}  // namespace terracut::python
