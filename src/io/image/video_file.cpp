#include "terracut/io/video_file.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <opencv2/imgproc.hpp>

#include "image/codecs.hpp"

namespace terracut {

/// A running ffmpeg, with its standard input and output on one socket. A pipe would raise SIGPIPE if it died.
class Ffmpeg {
 public:
  explicit Ffmpeg(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"ffmpeg", "-nostdin", "-loglevel", "error"});
    std::vector<char*> pointers(arguments.size() + 1);
    std::ranges::transform(arguments, pointers.begin(), [](std::string& argument) { return argument.data(); });
    int ends[2];
    if (!messages_ || ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
      throw Error("cannot start ffmpeg: {}", std::strerror(errno));
    }
    stream_.reset(::fdopen(ends[0], "r"));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ::fileno(messages_.get()), STDERR_FILENO);
    // In a group of its own, Ctrl-C does not end it before we have finished with it.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int failure = ::posix_spawnp(&process_, "ffmpeg", &actions, &attributes, pointers.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    if (failure != 0)
      throw MissingLibrary("video needs the ffmpeg program, which cannot be run: {}", std::strerror(failure));
  }
  Ffmpeg(const Ffmpeg&) = delete;
  Ffmpeg& operator=(const Ffmpeg&) = delete;

  ~Ffmpeg() {
    if (process_ > 0 && ::kill(process_, SIGKILL) == 0) ::waitpid(process_, nullptr, 0);
  }

  std::FILE* output() const { return stream_.get(); }

  bool send(const cv::Mat& image) const {
    for (const auto* at = image.datastart; at < image.dataend;) {
      const ssize_t sent = ::send(::fileno(output()), at, image.dataend - at, MSG_NOSIGNAL);
      if (sent < 0) return false;
      at += sent;
    }
    return true;
  }

  /// Waits for it to end. Returns its first complaint, or nothing if all went well.
  std::string finish() {
    ::shutdown(::fileno(output()), SHUT_RDWR);
    int status = 0;
    ::waitpid(std::exchange(process_, 0), &status, 0);
    char line[300] = {};
    if (std::fseek(messages_.get(), 0, SEEK_SET) == 0 && std::fgets(line, sizeof line, messages_.get()) != nullptr)
      return {line, std::strcspn(line, "\n")};
    return status == 0 ? "" : "it ended early";
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  std::unique_ptr<std::FILE, Close> messages_{std::tmpfile()};
  std::unique_ptr<std::FILE, Close> stream_;
  pid_t process_ = 0;
};

namespace {

/// "file:" and the whitelist stop a name, or a playlist in disguise, from reaching the network. The rate replaces the
/// video's own times, which ffmpeg would complain of where they vary, and "passthrough" gives each frame once.
std::unique_ptr<Ffmpeg> start_decoding(const Path& path, const std::string& timing_option) {
  return std::make_unique<Ffmpeg>(std::vector<std::string>{"-protocol_whitelist", "file", "-r", "25", "-i",
                                                           "file:" + path.string(), timing_option, "passthrough", "-f",
                                                           "image2pipe", "-pix_fmt", "rgb24", "-c:v", "ppm", "-"});
}

}  // namespace

bool is_video_file(const Path& path) {
  constexpr std::string_view kExtensions[] = {".mp4", ".mkv", ".avi", ".mov", ".webm", ".m4v", ".mpg", ".mpeg"};
  return std::ranges::count(kExtensions, extension_of(path)) > 0;
}

VideoReader::VideoReader(Path path) : path_(std::move(path)) {
  // A recording is opened more than once, and ffmpeg would wait for ever on a pipe that nothing writes to.
  if (!std::filesystem::is_regular_file(path_))
    throw InputError(
        "{}: {}", path_.string(),
        std::filesystem::exists(path_) ? "a video must be a file, not a pipe or a device" : "no such file");
  ffmpeg_ = start_decoding(path_, "-fps_mode");
}

VideoReader::~VideoReader() = default;

cv::Mat3b VideoReader::next() {
  if (!ffmpeg_) return {};
  std::size_t width = 0;
  std::size_t height = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): allocate_image refuses a size that overflowed.
  if (std::fscanf(ffmpeg_->output(), "P6 %zu %zu 255%*c", &width, &height) == 2) {
    cv::Mat image = about_file(path_, [&] { return allocate_image(width, height, CV_8UC3); });
    if (std::fread(image.data, 3, image.total(), ffmpeg_->output()) == image.total()) {
      cv::cvtColor(image, image, cv::COLOR_RGB2BGR);
      return image;
    }
  }
  const std::string complaint = std::exchange(ffmpeg_, nullptr)->finish();
  if (complaint.starts_with("Unrecognized option 'fps_mode'")) {
    ffmpeg_ = start_decoding(path_, "-vsync");  // Its name before ffmpeg 5.1, which is gone from 9.
    return next();
  }
  if (!complaint.empty()) throw InputError("{}: the video is damaged (ffmpeg: {})", path_.string(), complaint);
  return {};
}

VideoWriter::VideoWriter(const Path& path, cv::Size size, double frames_per_second)
    : path_(path),
      size_(size.width / 2 * 2, size.height / 2 * 2),
      file_(path),
      ffmpeg_(new Ffmpeg({"-f", "rawvideo", "-pix_fmt", "bgr24", "-s", fmt::format("{}x{}", size_.width, size_.height),
                          "-r", fmt::format("{}", frames_per_second), "-i", "-", "-pix_fmt", "yuv420p", "-preset",
                          "veryfast", "-f", "mp4", "-y", "file:" + file_.draft().string()})) {}

VideoWriter::~VideoWriter() = default;

void VideoWriter::add(const cv::Mat3b& frame) {
  cv::Mat sized;
  cv::resize(frame, sized, size_, 0, 0, cv::INTER_LINEAR);
  if (!ffmpeg_->send(sized)) throw OutputError("cannot write {} (ffmpeg: {})", path_.string(), ffmpeg_->finish());
}

void VideoWriter::finish() {
  const std::string complaint = ffmpeg_->finish();
  if (!complaint.empty()) throw OutputError("cannot write {} (ffmpeg: {})", path_.string(), complaint);
  file_.commit();
}

}  // namespace terracut
