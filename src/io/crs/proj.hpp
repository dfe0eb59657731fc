#pragma once

/// What PROJ knows of coordinate systems. It is loaded on first use, because it brings some forty libraries that would
/// slow the start of every command. Any thread may call these. They throw MissingLibrary if it cannot be loaded.

#include <optional>
#include <string>

namespace terracut {

/// The horizontal or the vertical part of a coordinate system.
struct CrsPart {
  enum Kind { kProjected, kLocal, kGeographic, kGeocentric, kVertical };

  Kind kind = kProjected;
  std::string id;  ///< Such as "EPSG:2994", if its definition gives one.
  std::string unit;
  double unit_m = 1;
  int epsg = 0;          ///< With `identify`: the registered system that it equals, if there is one.
  std::string esri_wkt;  ///< With `identify`.
};

struct CrsParts {
  std::optional<CrsPart> horizontal, vertical;
};

/// Empty if PROJ does not know the code, or cannot read the text. `identify` searches the database, which is slow.
CrsParts crs_of_code(int epsg);
CrsParts crs_of_wkt(const std::string& wkt, bool identify = false);

/// Metres in the unit of length that has this EPSG code.
std::optional<double> metres_in_epsg_unit(int epsg);

}  // namespace terracut
