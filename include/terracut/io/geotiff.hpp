#pragma once

#include <functional>

#include "terracut/io/crs.hpp"
#include "terracut/io/files.hpp"
#include "terracut/terrain/raster.hpp"

namespace terracut {

/// What a GeoTIFF holds where a raster has NaN.
inline constexpr float kNoDataValue = -9999;

struct GeoRaster {
  Window window;
  double cell = 1;  ///< In the units of the coordinate system.
  GeoKeys keys;
  std::string unit;  ///< Of the values, as GDAL shows it.
  /// Gives any small part of the window.
  std::function<Grid<float>(const Window&)> read;
};

/// Writes tiled, compressed floats, atomically. Throws OutputError.
void write_geotiff(const Path& path, const GeoRaster& raster);

}  // namespace terracut
