#include "terracut/io/image_file.hpp"

#include <opencv2/imgproc.hpp>

#include "files/mapped_file.hpp"
#include "image/codecs.hpp"
#include "terracut/camera/sensor/frame.hpp"

namespace terracut {
namespace {

/// Negative if none is needed.
int conversion_for(std::string_view encoding, int channels) {
  // OpenCV names a Bayer pattern by its second row.
  constexpr std::tuple<std::string_view, int, int> kConversions[] = {{"rgb", 3, cv::COLOR_RGB2BGR},
                                                                     {"rgb", 4, cv::COLOR_RGBA2BGR},
                                                                     {"", 4, cv::COLOR_BGRA2BGR},
                                                                     {"bayer_rggb", 1, cv::COLOR_BayerBG2BGR},
                                                                     {"bayer_bggr", 1, cv::COLOR_BayerRG2BGR},
                                                                     {"bayer_gbrg", 1, cv::COLOR_BayerGR2BGR},
                                                                     {"bayer_grbg", 1, cv::COLOR_BayerGB2BGR},
                                                                     {"yuv422_yuy2", 2, cv::COLOR_YUV2BGR_YUY2},
                                                                     {"yuyv", 2, cv::COLOR_YUV2BGR_YUY2},
                                                                     {"yuv422", 2, cv::COLOR_YUV2BGR_UYVY},
                                                                     {"uyvy", 2, cv::COLOR_YUV2BGR_UYVY}};
  for (const auto& [name, its_channels, conversion] : kConversions) {
    if (encoding.starts_with(name) && channels == its_channels) return conversion;
  }
  const auto names_it = [&](std::string_view name) { return encoding.starts_with(name); };
  if ((channels == 1 || channels == 3) &&
      std::ranges::any_of(std::array{"bgr", "rgb", "mono", "8UC", "16UC"}, names_it))
    return -1;
  throw InputError("an image of {} channels in the encoding '{}' is not supported", channels, encoding);
}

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

cv::Mat read_picture(const Path& path) {
  return about_file(path, [&] { return picture_in(read_image(path)); });
}

cv::Mat picture_in(const cv::Mat& original, std::string_view encoding) {
  cv::Mat image = original;
  if (image.depth() == CV_32F) throw InputError("a picture must have 8 or 16 bits, not floats");
  if (image.depth() == CV_16U) {
    // Cameras with 10 or 12 bits leave the top ones empty.
    const double brightest = cv::norm(image, cv::NORM_INF);
    image.convertTo(image, CV_8U, 255.0 / (brightest < 1024 ? 1023 : brightest < 4096 ? 4095 : 65535));
  }
  const int conversion = conversion_for(encoding, image.channels());
  if (conversion < 0) return image;
  if (image.channels() == 2 && image.cols % 2 != 0) throw InputError("a YUV image must have an even width");
  cv::Mat converted;
  cv::cvtColor(image, converted, conversion);
  return converted;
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
