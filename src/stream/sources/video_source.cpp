#include "sources/sources.hpp"
#include "terracut/io/video_file.hpp"

namespace terracut {
namespace {

/// Each of its frames has the left and the right image side by side.
class VideoSource : public FrameSource {
 public:
  explicit VideoSource(const Path& path) : path_(path), reader_(path), waiting_(reader_.next()) {
    if (waiting_.empty()) throw InputError("{}: the video has no frames", path.string());
  }

  std::optional<PendingFrame> next() override {
    const cv::Mat3b both = waiting_.empty() ? reader_.next() : std::exchange(waiting_, cv::Mat3b());
    if (both.empty()) return std::nullopt;
    return PendingFrame{fmt::format("{:06}", next_++), [both](RawFrame& frame) {
                          const int half = both.cols / 2;
                          frame.left.pixels = both.colRange(0, half);
                          frame.right.pixels = both.colRange(both.cols - half, both.cols);
                        }};
  }

  std::size_t size() const override { return 0; }
  bool needs_baseline() const override { return true; }
  std::vector<Path> inputs() const override { return {path_}; }

 private:
  Path path_;
  VideoReader reader_;
  cv::Mat3b waiting_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<FrameSource> open_video(const Path& path) { return std::make_unique<VideoSource>(path); }

}  // namespace terracut
