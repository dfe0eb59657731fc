#include "terracut/io/image_file.hpp"

#include <opencv2/core.hpp>

#include "files/mapped_file.hpp"
#include "image/codecs.hpp"
#include "terracut/camera/sensor/frame.hpp"

namespace terracut {
namespace {

cv::Mat read_any(const Path& path, bool indices) {
  return about_file(path, [&] {
    const MappedFile file(path);
    const std::string_view bytes = file.bytes();
    if (bytes.starts_with("II") || bytes.starts_with("MM")) return decode_tiff(path);
    return indices && bytes.starts_with("\x89PNG") ? decode_png(bytes, true) : decode_image(bytes);
  });
}

}  // namespace

cv::Mat allocate_image(std::size_t width, std::size_t height, int type) {
  if (width * height == 0 || std::max(width, height) > kMaxImageSide || width * height > kMaxImagePixels) {
    throw InputError("the image is {}x{}, and the limit is {} pixels a side and {} in all", width, height,
                     kMaxImageSide, kMaxImagePixels);
  }
  return {cv::Size(static_cast<int>(width), static_cast<int>(height)), type};
}

bool is_image_file(const Path& path) {
  const std::string extension = extension_of(path);
  return extension == ".png" || extension == ".jpg" || extension == ".jpeg" || extension == ".tif" ||
         extension == ".tiff";
}

ImageFormat read_image_format(const Path& path) {
  const cv::Mat image = read_image(path);
  return {image.size(), image.channels(), static_cast<int>(8 * image.elemSize1())};
}

cv::Mat read_image(const Path& path) { return read_any(path, false); }

cv::Mat decode_image(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xD8")) return decode_jpeg(bytes);
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes, false);
  throw InputError("{}", bytes.empty() ? "the file is empty" : "this is not a JPEG, PNG or TIFF image");
}

cv::Mat1b read_labels(const Path& path) {
  if (read_file(path, 2) == "\xFF\xD8") {
    throw InputError("{}: JPEG does not keep exact values, so labels must be PNG", path.string());
  }
  const cv::Mat image = read_any(path, true);
  std::vector<cv::Mat> channels;
  cv::split(image, channels);
  for (const cv::Mat& channel : channels) {
    if (cv::norm(channel, channels[0], cv::NORM_INF) > 0) {
      throw InputError("{}: labels must be one number for each pixel (grey or a palette), not colours", path.string());
    }
  }
  if (image.depth() == CV_32F || cv::norm(channels[0], cv::NORM_INF) > 255) {
    throw InputError("{}: labels must be whole numbers up to 255", path.string());
  }
  return channels[0];
}

cv::Mat1f measurements_in(const cv::Mat& image, std::optional<double> scale, double integer_scale) {
  if (image.channels() != 1 || (image.depth() == CV_8U && !scale)) {
    throw InputError("this is a picture, where one channel of 16 bits or floats is needed");
  }
  if (image.depth() == CV_32F && !scale) return image;
  cv::Mat1f values;
  image.convertTo(values, CV_32F, scale.value_or(image.depth() == CV_16U ? integer_scale : 1));
  if (image.depth() == CV_16U) values.setTo(0, image == 65535);
  return values;
}

}  // namespace terracut
