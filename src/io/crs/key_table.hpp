#pragma once

#include <map>
#include <variant>

#include "terracut/io/crs.hpp"

namespace terracut {

/// GeoTIFF's keys (OGC GeoTIFF 1.1, annex B), each with its value.
class KeyTable {
 public:
  enum Key : std::uint16_t {
    kModelType = 1024,
    kRasterType = 1025,
    kGeodeticCrs = 2048,
    kProjectedCrs = 3072,
    kProjectedCitation = 3073,
    kLinearUnits = 3076,
    kLinearUnitSize = 3077,
    kVerticalCrs = 4096,
    kVerticalUnits = 4099
  };
  static constexpr std::uint16_t kProjectedModel = 1;
  static constexpr std::uint16_t kGeographicModel = 2;
  static constexpr std::uint16_t kGeocentricModel = 3;
  static constexpr std::uint16_t kPixelIsArea = 1;
  static constexpr std::uint16_t kUserDefined = 32767;

  using Value = std::variant<std::uint16_t, std::vector<double>, std::string>;

  /// Entries that point outside the doubles or the text are passed over.
  explicit KeyTable(const GeoKeys& keys = {});

  /// 0 if the key is not there.
  std::uint16_t code(Key key) const;
  double number(Key key) const;
  void set(Key key, Value value) { values_[key] = std::move(value); }

  GeoKeys encode() const;

 private:
  std::map<std::uint16_t, Value> values_;
};

}  // namespace terracut
