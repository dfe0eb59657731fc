#include <opencv2/imgproc.hpp>

#include "terracut/io/image_file.hpp"

namespace terracut {
namespace {

/// Cameras with 10, 12 or 14 bits leave the top ones of 16 empty.
constexpr std::array<int, 4> kWhiteLevels = {1023, 4095, 16383, 65535};
/// Hot pixels, glints and numbers that a camera embeds are fewer than this share, and say nothing of its bits.
constexpr double kOutlierShare = 0.005;
/// With more than this share beyond white, a picture is of little use.
constexpr double kRuinedShare = 0.25;
/// A recording may start in the dark, so its scale comes from this many frames, spread over it.
constexpr std::size_t kSampledFrames = 5;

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

cv::Mat as_bgr_or_grey(const cv::Mat& image, std::string_view encoding) {
  if (image.depth() != CV_8U && image.depth() != CV_16U)
    throw InputError("a picture must have 8 or 16 bits, not floats");
  const int conversion = conversion_for(encoding, image.channels());
  if (conversion < 0) return image;
  if (image.channels() == 2 && (image.cols % 2 != 0 || image.depth() != CV_8U))
    throw InputError("a YUV image must have 8 bits and an even width");
  cv::Mat converted;
  cv::cvtColor(image, converted, conversion);
  return converted;
}

/// The lowest level that all but a share of the values lie within.
int white_level_of(const cv::Mat& image, double share_beyond) {
  const cv::Mat values = image.reshape(1);
  const double allowed = std::max<double>(image.channels(), share_beyond * static_cast<double>(values.total()));
  return *std::ranges::find_if(kWhiteLevels, [&](int level) { return cv::countNonZero(values > level) <= allowed; });
}

}  // namespace

cv::Mat PictureScale::picture_in(const cv::Mat& image, std::string_view encoding) const {
  cv::Mat picture = as_bgr_or_grey(image, encoding);
  if (picture.depth() == CV_16U) picture.convertTo(picture, CV_8U, 255.0 / white_level_for(picture));
  return picture;
}

cv::Mat PictureScale::read_picture(const Path& path) const {
  return about_file(path, [&] { return picture_in(read_image(path)); });
}

int PictureScale::white_level_for(const cv::Mat& picture) const {
  const std::lock_guard lock(mutex_);
  if (white_level_ == 0) white_level_ = white_level_of_files();
  if (white_level_ == 0) white_level_ = white_level_of(picture, kOutlierShare);
  if (files_.empty() && white_level_of(picture, kRuinedShare) > white_level_)
    white_level_ = white_level_of(picture, kOutlierShare);
  return white_level_;
}

int PictureScale::white_level_of_files() const {
  int level = 0;
  const std::size_t count = std::min(kSampledFrames, files_.size());
  for (std::size_t sample = 0; sample < count; ++sample) {
    try {
      const cv::Mat image = read_image(files_[(2 * sample + 1) * files_.size() / (2 * count)]);
      if (image.depth() == CV_16U) level = std::max(level, white_level_of(image, kOutlierShare));
    } catch (const InputError&) {
      continue;  // It is reported when its turn comes.
    }
  }
  return level;
}

cv::Mat picture_in(const cv::Mat& image, std::string_view encoding) {
  return PictureScale().picture_in(image, encoding);
}

cv::Mat read_picture(const Path& path) { return PictureScale().read_picture(path); }

}  // namespace terracut
