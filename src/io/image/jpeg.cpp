#include <turbojpeg.h>

#include <memory>

#include "image/codecs.hpp"
#include "image/orientation.hpp"
#include "terracut/io/image_file.hpp"

namespace terracut {

using Handle = std::unique_ptr<void, decltype(&tjDestroy)>;

cv::Mat decode_jpeg(std::string_view bytes) {
  const Handle handle(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status != 0) throw InputError("the JPEG is damaged ({})", tjGetErrorStr2(handle.get()));
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colours = 0;
  check(tjDecompressHeader3(handle.get(), data, bytes.size(), &width, &height, &subsampling, &colours));
  const bool grey = colours == TJCS_GRAY;
  cv::Mat image = allocate_image(width, height, grey ? CV_8UC1 : CV_8UC3);
  // A file that is cut short only gives a warning, and its missing part would come out grey.
  check(tjDecompress2(handle.get(), data, bytes.size(), image.data, width, 0, height, grey ? TJPF_GRAY : TJPF_BGR,
                      TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS));
  return turned_upright(image, orientation_in_exif(jpeg_exif(bytes)));
}

std::string encode_jpeg(const cv::Mat3b& image, int quality) {
  const Handle handle(tjInitCompress(), tjDestroy);
  unsigned long size = tjBufSize(image.cols, image.rows, TJSAMP_420);
  std::string bytes(size, '\0');
  auto* out = reinterpret_cast<unsigned char*>(bytes.data());
  if (tjCompress2(handle.get(), image.data, image.cols, static_cast<int>(image.step), image.rows, TJPF_BGR, &out, &size,
                  TJSAMP_420, quality, TJFLAG_NOREALLOC) != 0) {
    throw OutputError("cannot encode a JPEG: {}", tjGetErrorStr2(handle.get()));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace terracut
