#include "terracut/cli/commands.hpp"

#include <tbb/task_arena.h>

#include "camera.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/stream/rig_finder.hpp"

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

class BagSource : public FrameSource {
 public:
  BagSource(nb::handle extensions, const Path& path, RecordingOptions options) : path_(path) {
    in_python([&] {
      nb::dict topics;
      for (const auto& [role, topic] :
           {std::pair{"left", options.left}, {"right", options.right}, {"rgb", options.rgb}, {"depth", options.depth}})
        topics[role] = topic.string();
      const nb::object& bag = reader_.object = extensions.attr("open_bag")(path, topics, options.pair_within_s);
      stereo_ = nb::cast<bool>(bag.attr("stereo"));
      size_ = nb::cast<std::size_t>(bag.attr("size"));
      options.camera_infos = nb::cast<std::vector<std::string>>(bag.attr("camera_infos"));
      options.rectified |= options.calibration.empty() && nb::cast<bool>(bag.attr("rectified"));
    });
    options.calibration.empty() ? about_file(path, [&] { rigs_.emplace(options); }) : void(rigs_.emplace(options));
  }

  std::optional<PendingFrame> next() override {
    return in_python([&]() -> std::optional<PendingFrame> {
      const nb::object item = reader_.object.attr("next")();
      if (item.is_none()) return std::nullopt;
      const std::string name = fmt::format("{:06}", next_++);
      if (nb::isinstance<nb::str>(item))
        return PendingFrame{name,
                            [cause = nb::cast<std::string>(item)](Frame& /*frame*/) { throw InputError("{}", cause); }};
      const auto [image, partner] = nb::cast<std::pair<Picture, Picture>>(item);
      return PendingFrame{name, [this, pixels = std::pair(mat_of(image.first).clone(), mat_of(partner.first).clone()),
                                 encodings = std::pair(image.second, partner.second)](Frame& frame) {
                            frame.left = picture_in(pixels.first, encodings.first);
                            stereo_ ? void(frame.right = picture_in(pixels.second, encodings.second))
                                    : void(frame.depth_m = rigs_->depth_in(pixels.second));
                            frame.rig = rigs_->rig_for(frame.left.size());
                          }};
    });
  }

  std::size_t size() const override { return size_; }
  std::size_t dropped() const override {
    return in_python([&] { return nb::cast<std::size_t>(reader_.object.attr("dropped")()); });
  }
  bool has_metres() const override { return !stereo_ || rigs_->has_baseline(); }
  std::string caveat() const override { return rigs_->caveat(!stereo_); }
  std::vector<Path> inputs() const override { return rigs_->files_and({path_}); }

 private:
  Path path_;
  Held reader_;
  std::optional<RigFinder> rigs_;
  bool stereo_ = false;
  std::size_t size_ = 0;
  std::size_t next_ = 0;
};

class BagSink : public ResultSink {
 public:
  BagSink(nb::handle extensions, const Path& path) {
    in_python([&] { writer_.object = extensions.attr("open_bag_writer")(path); });
  }
  void add(const std::string& frame, const Segmentation& result, const Robot& robot, const MapOptions& map) override {
    in_python([&] { writer_.object.attr("add")(text_of(frame), Result{result, robot, map}); });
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
          [object](const Path& path) { return std::make_unique<BagSink>(object, path); },
          [object](const std::string& scheduler, const Progress& progress) {
            return dispatcher_of(object, scheduler, progress);
          }};
}

std::string call(const Arguments& arguments, const nb::object& extensions, const nb::object& warn,
                 const nb::object& on_progress) {
  const Invocation invocation = parse_arguments(words_of(arguments), extensions_of(extensions));
  require(static_cast<bool>(invocation.job), "{}", invocation.reply.substr(0, invocation.reply.find("\nRun with")));
  Summary summary;
  run_interruptibly(invocation.threads, warn, on_progress,
                    [&](const Progress& progress) { summary = invocation.job(progress); });
  return as_json(summary);
}

}  // namespace

void bind_commands(nb::module_& module) {
  module.def("run_command", [](const Arguments& arguments, const nb::object& extensions) {
    std::vector<std::string> words = words_of(arguments);
    const nb::gil_scoped_release release;
    return run_command(std::move(words), extensions_of(extensions));
  });
  module.def("call", call, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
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
