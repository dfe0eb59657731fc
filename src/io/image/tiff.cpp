#include <tiffio.h>

#include <memory>
#include <opencv2/imgproc.hpp>

#include "image/codecs.hpp"
#include "image/orientation.hpp"

namespace terracut {
namespace {

template <class Value>
Value field(TIFF* tiff, int tag) {
  Value value = 0;
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

bool read_rows(TIFF* tiff, cv::Mat& image) {
  if (TIFFIsTiled(tiff) == 0) {
    if (TIFFScanlineSize64(tiff) != image.step) return false;
    for (int y = 0; y < image.rows; ++y) {
      if (TIFFReadScanline(tiff, image.ptr(y), y) < 0) return false;
    }
    return true;
  }
  const cv::Mat tile = allocate_image(field<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH),
                                      field<std::uint32_t>(tiff, TIFFTAG_TILELENGTH), image.type());
  if (TIFFTileSize64(tiff) != tile.total() * tile.elemSize()) return false;
  for (int y = 0; y < image.rows; y += tile.rows) {
    for (int x = 0; x < image.cols; x += tile.cols) {
      if (TIFFReadTile(tiff, tile.data, x, y, 0, 0) < 0) return false;
      const cv::Rect part = cv::Rect({x, y}, tile.size()) & cv::Rect({}, image.size());
      tile(cv::Rect({}, part.size())).copyTo(image(part));
    }
  }
  return true;
}

/// OpenCV's type for pixels that can be taken as they are, with all their bits. Otherwise negative.
int plain_type_of(TIFF* tiff) {
  const auto bits = field<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
  const auto format = field<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT);
  const auto channels = field<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
  const auto meaning = field<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC);
  const bool grey = channels == 1 && meaning == PHOTOMETRIC_MINISBLACK;
  const bool colour = (channels == 3 || channels == 4) && meaning == PHOTOMETRIC_RGB &&
                      field<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG;
  if (grey && format == SAMPLEFORMAT_IEEEFP && bits == 32) return CV_32F;
  if (grey && format == SAMPLEFORMAT_UINT && bits == 8) return CV_8U;
  return (grey || colour) && format == SAMPLEFORMAT_UINT && bits == 16 ? CV_16UC(channels) : -1;
}

cv::Mat read_as_stored(TIFF* tiff, std::uint32_t width, std::uint32_t height) {
  const int type = plain_type_of(tiff);
  cv::Mat image = allocate_image(width, height, type >= 0 ? type : CV_8UC4);
  // Asked for the file's own orientation, libtiff turns nothing. It could not turn all eight.
  const auto orientation = field<std::uint16_t>(tiff, TIFFTAG_ORIENTATION);
  if (type >= 0 ? !read_rows(tiff, image)
                : TIFFReadRGBAImageOriented(tiff, width, height, image.ptr<std::uint32_t>(), orientation, 1) == 0)
    throw InputError("the TIFF is damaged, or is neither a picture nor one channel of 16 bits or 32-bit floats");
  if (image.channels() > 1) cv::cvtColor(image, image, image.channels() == 4 ? cv::COLOR_RGBA2BGR : cv::COLOR_RGB2BGR);
  return image;
}

}  // namespace

void silence_libtiff() {
  [[maybe_unused]] static const bool kSilenced = (TIFFSetErrorHandler(nullptr), TIFFSetWarningHandler(nullptr), true);
}

cv::Mat decode_tiff(const Path& path) {
  silence_libtiff();
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> file(TIFFOpen(path.c_str(), "r"), TIFFClose);
  TIFF* tiff = file.get();
  if (tiff == nullptr) throw InputError("the TIFF is damaged");
  const auto width = field<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH);
  const auto height = field<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH);
  // libtiff fills all the memory that a header claims before it finds the data missing.
  const double claimed = 4.0 * width * height;
  if (claimed > 64e6 && claimed > 2000.0 * static_cast<double>(std::filesystem::file_size(path))) {
    throw InputError("the TIFF claims {}x{} pixels, far more than a file of its size holds", width, height);
  }
  return turned_upright(read_as_stored(tiff, width, height), field<std::uint16_t>(tiff, TIFFTAG_ORIENTATION));
}

}  // namespace terracut
