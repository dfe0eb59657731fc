#include "bridge.hpp"

#include <future>
#include <mutex>

#include "terracut/jobs/commands.hpp"

namespace terracut::python {
namespace {

constexpr std::pair<nb::dlpack::dtype, int> kDepths[] = {{nb::dtype<std::uint8_t>(), CV_8U},
                                                         {nb::dtype<std::int8_t>(), CV_8S},
                                                         {nb::dtype<std::uint16_t>(), CV_16U},
                                                         {nb::dtype<float>(), CV_32F},
                                                         {nb::dtype<double>(), CV_64F}};

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* name, const Error& error) {
    PyErr_SetObject(nb::object(nb::module_::import_("terracut.errors").attr(name)).ptr(),
                    message_of(error.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const ArgumentError& error) {
    raise("ArgumentError", error);
  } catch (const OutputError& error) {
    raise("OutputError", error);
  } catch (const MissingLibrary& error) {
    raise("MissingLibraryError", error);
  } catch (const Error& error) {
    raise("Error", error);
  }
}

/// What the work has to say, until the calling thread passes it on.
struct Mailbox {
  std::vector<std::string> warnings;
  std::optional<std::tuple<std::string, std::size_t, std::size_t>> advance;
};

}  // namespace

nb::object text_of(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

nb::object message_of(std::string_view text) {
  std::string message;
  for (std::size_t at = 0; at < text.size();) {
    const bool starts_word = at == 0 || std::string_view(" (\n").find(text[at - 1]) != std::string::npos;
    if (!starts_word || !text.substr(at).starts_with("--")) {
      message += text[at++];
      continue;
    }
    for (at += 2; at < text.size() && (text[at] == '-' || (text[at] >= 'a' && text[at] <= 'z')); ++at)
      message += text[at] == '-' ? '_' : text[at];
  }
  return text_of(message);
}

nb::object array_of(const cv::Mat& image) {
  auto* kept = new cv::Mat(image.empty() ? cv::Mat(cv::Mat1b(1, 1)) : image.isContinuous() ? image : image.clone());
  const nb::capsule owner(kept, [](void* held) noexcept { delete static_cast<cv::Mat*>(held); });
  const std::size_t shape[] = {static_cast<std::size_t>(image.rows), static_cast<std::size_t>(image.cols),
                               static_cast<std::size_t>(image.channels())};
  const auto* type = std::ranges::find(kDepths, kept->depth(), &std::pair<nb::dlpack::dtype, int>::second);
  return nb::ndarray<nb::numpy>(kept->data, image.channels() > 1 ? 3 : 2, shape, owner, nullptr, type->first).cast();
}

cv::Mat mat_of(const PackedArray& array) {
  const auto* type = std::ranges::find(kDepths, array.dtype(), &std::pair<nb::dlpack::dtype, int>::first);
  const std::size_t channels = array.ndim() == 3 ? array.shape(2) : 1;
  if (type == std::end(kDepths) || array.ndim() < 2 || array.ndim() > 3 || array.size() == 0 || channels > CV_CN_MAX ||
      std::max(array.shape(0), array.shape(1)) > INT_MAX) {
    throw InputError(
        "an image must have the shape (rows, columns) or (rows, columns, channels), with up to {} channels", CV_CN_MAX);
  }
  return {static_cast<int>(array.shape(0)), static_cast<int>(array.shape(1)),
          CV_MAKETYPE(type->second, static_cast<int>(channels)), const_cast<void*>(array.data())};
}

void run_interruptibly(int threads, const nb::object& warn, const nb::object& on_progress,
                       const std::function<void(const Progress&)>& work) {
  std::mutex mutex;
  Mailbox mailbox;
  std::atomic<bool> stop = false;
  const Progress progress{[&](std::string_view unit, std::size_t done, std::size_t total) {
                            const std::lock_guard lock(mutex);
                            mailbox.advance.emplace(unit, done, total);
                          },
                          [&](std::string_view text) {
                            const std::lock_guard lock(mutex);
                            mailbox.warnings.emplace_back(text);
                          },
                          [&] { return stop.load(); }};
  std::future<void> result = std::async(std::launch::async, [&] { on_threads(threads, [&] { work(progress); }); });
  try {
    for (bool finished = false; !finished;) {
      Mailbox mail;
      {
        const nb::gil_scoped_release release;
        finished = result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
        const std::lock_guard lock(mutex);
        std::swap(mail, mailbox);
      }
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      for (const std::string& warning : mail.warnings) warn(message_of(warning));
      if (mail.advance && !on_progress.is_none()) std::apply(on_progress, *mail.advance);
    }
  } catch (...) {
    stop = true;
    const nb::gil_scoped_release release;
    result.wait();
    throw;
  }
  result.get();
}

}  // namespace terracut::python

NB_MODULE(_core, module) {
  using namespace terracut::python;
  nb::register_exception_translator(translate);
  module.attr("__version__") = TERRACUT_VERSION;
  bind_commands(module);
  bind_frames(module);
  bind_camera(module);
  bind_clouds(module);
  bind_network(module);
}
