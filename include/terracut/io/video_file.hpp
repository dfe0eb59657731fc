#pragma once

/// Video goes through the ffmpeg program. Without it, these throw MissingLibrary.

#include <memory>
#include <opencv2/core/mat.hpp>

#include "terracut/io/files.hpp"

namespace terracut {

class Ffmpeg;

bool is_video_file(const Path& path);

class VideoReader {
 public:
  explicit VideoReader(Path path);
  ~VideoReader();

  /// Empty at the end. Throws InputError if the file is no video, or is damaged.
  cv::Mat3b next();

 private:
  Path path_;
  std::unique_ptr<Ffmpeg> ffmpeg_;
};

/// Writes an MP4, atomically.
class VideoWriter {
 public:
  /// Frames of another size are stretched to this one.
  VideoWriter(const Path& path, cv::Size size, double frames_per_second);
  ~VideoWriter();

  void add(const cv::Mat3b& frame);
  void finish();

 private:
  Path path_;
  cv::Size size_;
  AtomicFile file_;
  std::unique_ptr<Ffmpeg> ffmpeg_;
};

}  // namespace terracut
