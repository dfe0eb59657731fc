#include "terracut/io/geotiff.hpp"

#include <tiffio.h>

#include <array>
#include <cmath>
#include <memory>
#include <span>

#include "image/codecs.hpp"

namespace terracut {
namespace {

constexpr int kTileSide = 256;
/// Beyond this many cells, a file might not fit the 32-bit offsets of a classic TIFF.
constexpr std::int64_t kMostClassicCells = 900'000'000;

enum Tag : ttag_t {
  kPixelScale = 33550,
  kTiePoints = 33922,
  kKeyDirectory = 34735,
  kKeyDoubles = 34736,
  kKeyText = 34737,
  kGdalMetadata = 42112,
  kGdalNoData = 42113,
};

/// libtiff does not know GeoTIFF's tags.
void declare_tags(TIFF* tiff) {
  static std::array<char, 8> name = {"GeoTIFF"};
  const auto field = [](Tag tag, TIFFDataType type) {
    const auto counted = static_cast<unsigned char>(type != TIFF_ASCII);
    return TIFFFieldInfo{tag, TIFF_VARIABLE, TIFF_VARIABLE, type, FIELD_CUSTOM, 1, counted, name.data()};
  };
  const std::array fields = {field(kPixelScale, TIFF_DOUBLE),  field(kTiePoints, TIFF_DOUBLE),
                             field(kKeyDirectory, TIFF_SHORT), field(kKeyDoubles, TIFF_DOUBLE),
                             field(kKeyText, TIFF_ASCII),      field(kGdalMetadata, TIFF_ASCII),
                             field(kGdalNoData, TIFF_ASCII)};
  TIFFMergeFieldInfo(tiff, fields.data(), fields.size());
}

void set_tags(TIFF* tiff, const GeoRaster& raster) {
  const auto& [column, row, width, height] = raster.window;
  const std::array<std::pair<ttag_t, std::int64_t>, 11> numbers = {{{TIFFTAG_IMAGEWIDTH, width},
                                                                    {TIFFTAG_IMAGELENGTH, height},
                                                                    {TIFFTAG_TILEWIDTH, kTileSide},
                                                                    {TIFFTAG_TILELENGTH, kTileSide},
                                                                    {TIFFTAG_SAMPLESPERPIXEL, 1},
                                                                    {TIFFTAG_BITSPERSAMPLE, 32},
                                                                    {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP},
                                                                    {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                                                                    {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
                                                                    {TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE},
                                                                    {TIFFTAG_PREDICTOR, PREDICTOR_FLOATINGPOINT}}};
  for (const auto& [tag, value] : numbers) TIFFSetField(tiff, tag, static_cast<std::uint32_t>(value));
  TIFFSetField(tiff, TIFFTAG_SOFTWARE, "terracut");

  declare_tags(tiff);
  const auto set_list = [&](Tag tag, const auto& values) {
    if (!values.empty()) TIFFSetField(tiff, tag, static_cast<int>(values.size()), values.data());
  };
  set_list(kPixelScale, std::array{raster.cell, raster.cell, 0.0});
  set_list(kTiePoints, std::array{0.0, 0.0, 0.0, static_cast<double>(column) * raster.cell,
                                  static_cast<double>(row + height) * raster.cell, 0.0});
  set_list(kKeyDirectory, raster.keys.directory);
  set_list(kKeyDoubles, raster.keys.doubles);
  if (!raster.keys.ascii.empty()) TIFFSetField(tiff, kKeyText, raster.keys.ascii.c_str());
  TIFFSetField(tiff, kGdalNoData, fmt::format("{}", kNoDataValue).c_str());
  const std::string metadata = fmt::format(
      R"(<GDALMetadata><Item name="UNITTYPE" sample="0" role="unittype">{}</Item></GDALMetadata>)", raster.unit);
  TIFFSetField(tiff, kGdalMetadata, metadata.c_str());
}

/// A TIFF's rows run south.
bool write_tiles(TIFF* tiff, const GeoRaster& raster) {
  const Window& window = raster.window;
  std::vector<float> tile(std::size_t{kTileSide} * kTileSide);
  for (std::int64_t down = 0; down < window.height; down += kTileSide) {
    for (std::int64_t right = 0; right < window.width; right += kTileSide) {
      const Grid<float> part =
          raster.read({window.column + right, window.row + window.height - down - kTileSide, kTileSide, kTileSide});
      for (int row = 0; row < kTileSide; ++row) {
        const std::span<const float> values(&part.at(0, kTileSide - 1 - row), kTileSide);
        std::ranges::replace_copy_if(
            values, &tile[row * kTileSide], [](float value) { return std::isnan(value); }, kNoDataValue);
      }
      if (TIFFWriteTile(tiff, tile.data(), right, down, 0, 0) < 0) return false;
    }
  }
  return TIFFFlush(tiff) == 1;
}

}  // namespace

void write_geotiff(const Path& path, const GeoRaster& raster) {
  silence_libtiff();
  AtomicFile file(path);
  const char* mode = raster.window.width * raster.window.height > kMostClassicCells ? "w8" : "w";
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(TIFFOpen(file.draft().c_str(), mode), TIFFClose);
  if (tiff) set_tags(tiff.get(), raster);
  if (!tiff || !write_tiles(tiff.get(), raster))
    throw OutputError("{}: cannot write it: {}", path.string(), std::generic_category().message(errno));
  tiff.reset();
  file.commit();
}

}  // namespace terracut
