#pragma once

#include <mutex>
#include <opencv2/core/mat.hpp>
#include <optional>

#include "terracut/io/files.hpp"

namespace terracut {

/// Whether the name is that of a JPEG, PNG or TIFF.
bool is_image_file(const Path& path);

/// Readers go by a file's contents, not its name, and throw InputError, which names it. They turn an image
/// upright as its EXIF or TIFF orientation says.

struct ImageFormat {
  cv::Size size;
  int channels;
  int bits;
};
ImageFormat read_image_format(const Path& path);

/// 8-bit BGR or grey.
cv::Mat read_picture(const Path& path);
/// One 8-bit value for each pixel. For a PNG with a palette, that is the index.
cv::Mat1b read_labels(const Path& path);
/// Grey or BGR at its own bit depth.
cv::Mat read_image(const Path& path);
/// The same from the bytes of a JPEG or a PNG.
cv::Mat decode_image(std::string_view bytes);

/// An image of 8 or 16 bits as read_picture would give it. `encoding` is as ROS names it, such as rgb8 or bayer_rggb8.
/// An encoding of colours leaves a grey image as it is, and takes one with or without alpha.
cv::Mat picture_in(const cv::Mat& image, std::string_view encoding = "bgr8");

/// Brings all 16-bit images of one recording to 8 bits by one scale, so that the same ground looks the same in each.
/// The two functions above judge each image by itself. Any thread may use it.
class PictureScale {
 public:
  /// The scale comes from a few of the recording's `files`. With none it comes from the first image, and changes only
  /// if a later one would be largely white, as after a start in the dark.
  explicit PictureScale(std::vector<Path> files = {}) : files_(std::move(files)) {}

  cv::Mat picture_in(const cv::Mat& image, std::string_view encoding = "bgr8") const;
  cv::Mat read_picture(const Path& path) const;

 private:
  int white_level_for(const cv::Mat& picture) const;
  int white_level_of_files() const;

  std::vector<Path> files_;
  mutable std::mutex mutex_;
  mutable int white_level_ = 0;  ///< The value that becomes 255, or 0 until it is known.
};

/// One channel, multiplied by `scale`. That defaults to `integer_scale` for 16-bit images, whose 65535 becomes 0,
/// and to 1 for floats.
cv::Mat1f measurements_in(const cv::Mat& image, std::optional<double> scale, double integer_scale);

/// Takes 8-bit grey or BGR, or 16-bit grey.
std::string encode_png(const cv::Mat& image);
std::string encode_jpeg(const cv::Mat3b& image, int quality);

}  // namespace terracut
