#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace terracut {

inline constexpr double kFootM = 0.3048;
inline constexpr double kSurveyFootM = 1200.0 / 3937;

/// The values of the TIFF tags 34735, 34736 and 34737, in which GeoTIFF and LAS state a coordinate system.
struct GeoKeys {
  std::vector<std::uint16_t> directory;
  std::vector<double> doubles;
  std::string ascii;
};

/// What terracut needs of a coordinate reference system. Its functions throw MissingLibrary if they need PROJ and
/// cannot load it.
struct Crs {
  /// Equal for files in one system. Empty if the file is not georeferenced.
  std::string id;
  bool geographic = false;
  bool geocentric = false;
  /// Metres in a unit, where that is stated.
  std::optional<double> horizontal_m, vertical_m;
  /// A part of the definition that PROJ does not know, such as "EPSG:10911", which leaves a unit in doubt. Or empty.
  std::string unknown;
  /// The definition as the file gives it. Either may be empty.
  std::string wkt;
  GeoKeys keys;

  /// From well-known text, version 1 or 2.
  static Crs from_wkt(std::string_view text);
  /// From the bytes of a GeoTIFF key directory, and of the doubles and the text that it refers to.
  static Crs from_geo_keys(std::string_view directory, std::string_view doubles, std::string_view ascii = {});

  /// The keys for a GeoTIFF in this system, whose pixels are areas. The directory is empty if there is no system.
  GeoKeys geo_keys() const;
};

/// Uses another installation of PROJ than the system's. It has no effect once a coordinate system has been read.
void use_proj_at(const std::string& library, const std::string& database);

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
