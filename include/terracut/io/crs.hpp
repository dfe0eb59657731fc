#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace terracut {

/// What terracut needs of a coordinate reference system.
struct Crs {
  /// Equal for files in one system. Empty if the file is not georeferenced.
  std::string id;
  bool geographic = false;
  /// Metres in a unit, where that is stated.
  std::optional<double> horizontal_m, vertical_m;

  /// From well-known text, version 1 or 2. Text that cannot be understood states nothing.
  static Crs from_wkt(std::string_view text);
  /// From the bytes of a GeoTIFF key directory, and of the doubles that it refers to.
  static Crs from_geo_keys(std::string_view directory, std::string_view doubles);
};

/// For a name such as m, ft, us-ft or mm, in any letter case.
std::optional<double> metres_in(std::string_view unit);

/// Metres in a unit of a cloud's coordinates.
struct Units {
  double horizontal_m = 1;
  double vertical_m = 1;

  /// Takes one name, or one for each direction with a comma between. Throws ArgumentError.
  static Units named(std::string_view names);
};

}  // namespace terracut
