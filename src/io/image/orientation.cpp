#include "image/orientation.hpp"

#include <opencv2/core.hpp>

namespace terracut {

/// Before the pixels, each segment is 0xFF, a marker, and a size that counts its own two bytes.
std::string_view jpeg_exif(std::string_view jpeg) {
  constexpr std::string_view kExifStart("Exif\0\0", 6);
  constexpr char kApplicationOne = '\xE1';
  constexpr char kStartOfScan = '\xDA';
  for (std::size_t at = 2; at + 4 <= jpeg.size() && jpeg[at] == '\xFF' && jpeg[at + 1] != kStartOfScan;) {
    const std::size_t size = 256 * static_cast<std::uint8_t>(jpeg[at + 2]) + static_cast<std::uint8_t>(jpeg[at + 3]);
    const std::string_view payload = jpeg.substr(at + 4, size - 2);
    if (jpeg[at + 1] == kApplicationOne && payload.starts_with(kExifStart)) return payload.substr(kExifStart.size());
    at += 2 + size;
  }
  return {};
}

int orientation_in_exif(std::string_view exif) {
  constexpr std::size_t kOrientationTag = 0x112;
  constexpr std::size_t kEntryBytes = 12;  // A tag, a type, a count and the value.
  const bool big_endian = exif.starts_with("MM");
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t byte = 0; byte < bytes && at + bytes <= exif.size(); ++byte)
      value = value << 8U | static_cast<std::uint8_t>(exif[at + (big_endian ? byte : bytes - 1 - byte)]);
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t index = 0; index < number(directory, 2); ++index) {
    const std::size_t entry = directory + 2 + index * kEntryBytes;
    if (number(entry, 2) == kOrientationTag) return static_cast<int>(number(entry + 8, 2));
  }
  return kUpright;
}

cv::Mat turned_upright(const cv::Mat& stored, int orientation) {
  if (orientation <= kUpright || orientation > 8) return stored;
  // From 5 on, rows are stored as columns. In each group of four, the last three are then mirrored: sideways, both
  // ways, and upside down.
  constexpr int kFlipCodes[] = {1, -1, 0};
  cv::Mat image = orientation >= 5 ? stored.t() : stored.clone();
  if (const int mirroring = (orientation - 1) % 4; mirroring > 0) cv::flip(image, image, kFlipCodes[mirroring - 1]);
  return image;
}

}  // namespace terracut
