#include <libdeflate.h>
#include <png.h>

#include <cstring>
#include <memory>

#include "image/codecs.hpp"
#include "image/orientation.hpp"
#include "terracut/io/image_file.hpp"

namespace terracut {
namespace {

// libpng's handler must not return. Throwing through it is sound, since it keeps all its state in its own struct.
[[noreturn]] void fail(png_structp /*png*/, png_const_charp message) {
  throw InputError("the PNG is damaged ({})", message);
}
void ignore(png_structp /*png*/, png_const_charp /*message*/) {}

struct Reader {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignore);
  png_infop info = png_create_info_struct(png);
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct Writer {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignore);
  png_infop info = png_create_info_struct(png);
  ~Writer() { png_destroy_write_struct(&png, &info); }
};

void take_bytes(png_structp png, png_bytep out, std::size_t count) {
  auto& bytes = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > bytes.size()) png_error(png, "it is cut short");
  std::memcpy(out, bytes.data(), count);
  bytes.remove_prefix(count);
}

void add_bytes(png_structp png, png_bytep data, std::size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(data), count);
}

std::vector<png_bytep> rows_of(const cv::Mat& image) {
  std::vector<png_bytep> rows(image.rows);
  for (int y = 0; y < image.rows; ++y) rows[y] = image.data + y * image.step;
  return rows;
}

/// Each row as its difference from the one above. PNG wants RGB, and the high byte first.
cv::Mat1b filtered_rows(const cv::Mat& image) {
  const std::size_t pixel = image.elemSize();
  const std::size_t width = image.cols * pixel;
  const std::vector<std::uint8_t> zeros(width);
  cv::Mat1b rows(image.rows, static_cast<int>(1 + width));
  for (int y = 0; y < image.rows; ++y) {
    rows(y, 0) = PNG_FILTER_VALUE_UP;
    std::uint8_t* out = &rows(y, 1);
    std::transform(image.ptr(y), image.ptr(y) + width, y > 0 ? image.ptr(y - 1) : zeros.data(), out, std::minus<>());
    for (std::size_t at = 0; pixel > 1 && at < width; at += pixel) std::swap(out[at], out[at + pixel - 1]);
  }
  return rows;
}

void write_chunk(png_structp png, const char* name, const void* data, std::size_t size) {
  png_write_chunk(png, reinterpret_cast<png_const_bytep>(name), static_cast<png_const_bytep>(data), size);
}

/// Writing an overlay is the dearest part of a frame, and libpng's zlib would take twice as long.
void write_pixels(png_structp png, const cv::Mat& image) {
  const cv::Mat1b rows = filtered_rows(image);
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const std::size_t room = libdeflate_zlib_compress_bound(compressor.get(), rows.total());
  const auto packed = std::make_unique_for_overwrite<char[]>(room);
  write_chunk(png, "IDAT", packed.get(),
              libdeflate_zlib_compress(compressor.get(), rows.data, rows.total(), packed.get(), room));
}

}  // namespace

cv::Mat decode_png(std::string_view bytes, bool indices) {
  const Reader reader;
  const auto [png, info] = std::pair(reader.png, reader.info);
  png_set_read_fn(png, &bytes, take_bytes);
  png_read_info(png, info);
  indices ? png_set_packing(png) : png_set_expand(png);
  png_set_strip_alpha(png);
  png_set_bgr(png);
  png_set_swap(png);
  png_set_interlace_handling(png);
  png_read_update_info(png, info);
  cv::Mat image =
      allocate_image(png_get_image_width(png, info), png_get_image_height(png, info),
                     CV_MAKETYPE(png_get_bit_depth(png, info) == 16 ? CV_16U : CV_8U, png_get_channels(png, info)));
  png_read_image(png, rows_of(image).data());
  png_uint_32 size = 0;
  png_bytep exif = nullptr;
  png_get_eXIf_1(png, info, &size, &exif);
  return turned_upright(image, orientation_in_exif({reinterpret_cast<const char*>(exif), size}));
}

std::string encode_png(const cv::Mat& image) {
  require(!image.empty() && (image.type() == CV_8UC1 || image.type() == CV_8UC3 || image.type() == CV_16UC1),
          "a PNG takes 8-bit grey or BGR, or 16-bit grey");
  const Writer writer;
  const auto [png, info] = std::pair(writer.png, writer.info);
  std::string bytes;
  png_set_write_fn(png, &bytes, add_bytes, nullptr);
  const bool colour = image.channels() == 3;
  png_set_IHDR(png, info, image.cols, image.rows, image.depth() == CV_16U ? 16 : 8,
               colour ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  write_pixels(png, image);
  write_chunk(png, "IEND", nullptr, 0);
  return bytes;
}

}  // namespace terracut
