#include <png.h>
#include <zlib.h>

#include <cstring>

#include "codecs.hpp"
#include "terracut/io/image_file.hpp"

namespace terracut {
namespace {

constexpr std::string_view kSignature("Software\0terracut", 17);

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
  return image;
}

bool is_our_png(const Path& path) { return read_file(path, 64).find(kSignature) != std::string::npos; }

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
  // Searching for matches would cost more than the rest of a frame's work, for files only a little smaller.
  png_set_filter(png, 0, PNG_FILTER_UP);
  png_set_compression_strategy(png, colour ? Z_HUFFMAN_ONLY : Z_RLE);
  png_write_info(png, info);
  png_write_chunk(png, reinterpret_cast<png_const_bytep>("tEXt"), reinterpret_cast<png_const_bytep>(kSignature.data()),
                  kSignature.size());
  png_set_bgr(png);
  png_set_swap(png);
  png_write_image(png, rows_of(image).data());
  png_write_end(png, nullptr);
  return bytes;
}

}  // namespace terracut
