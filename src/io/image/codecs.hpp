#pragma once

#include <opencv2/core/mat.hpp>
#include <string_view>

#include "terracut/io/files.hpp"

namespace terracut {

/// Decoders give grey or BGR at the file's own bit depth, and throw InputError.
cv::Mat decode_jpeg(std::string_view bytes);
/// With `indices`, a palette is not looked up, and grey of under 8 bits is not stretched.
cv::Mat decode_png(std::string_view bytes, bool indices);
cv::Mat decode_tiff(const Path& path);

/// libtiff prints to standard error unless told not to, and a library must not.
void silence_libtiff();

/// Refuses a size past the limits before any memory is taken for it.
cv::Mat allocate_image(std::size_t width, std::size_t height, int type);

}  // namespace terracut
