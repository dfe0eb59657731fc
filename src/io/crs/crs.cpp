#include "terracut/io/crs.hpp"

#include <zlib.h>

#include <array>

#include "crs/key_table.hpp"
#include "crs/proj.hpp"
#include "files/text.hpp"
#include "files/values.hpp"
#include "terracut/io/files.hpp"

namespace terracut {
namespace {

constexpr std::size_t kLongestWkt = 1 << 16;
constexpr std::uint16_t kUserDefined = KeyTable::kUserDefined;

bool is_registered(int code) { return code > 0 && code < kUserDefined; }

/// GeoTIFF 1.0 names heights by an ellipsoid or a datum, neither of which has a unit.
bool names_vertical_datum(int code) { return code >= 5000 && code < 5200; }

std::optional<double> metres_of(std::string_view name, double size) {
  // Some writers name the foot and give its size as 1.
  if (size == 1) return metres_in(name).value_or(1);
  return size > 0 && std::isfinite(size) ? std::optional(size) : std::nullopt;
}

void take_parts(const CrsParts& parts, Crs& crs) {
  if (const std::optional<CrsPart>& part = parts.horizontal) {
    crs.geographic = part->kind == CrsPart::kGeographic;
    crs.geocentric = part->kind == CrsPart::kGeocentric;
    if (!crs.geographic) crs.horizontal_m = metres_of(part->unit, part->unit_m);
  }
  if (parts.vertical) crs.vertical_m = metres_of(parts.vertical->unit, parts.vertical->unit_m);
}

/// The last UNIT["name",size] in lower-case text, if it is a length.
std::optional<double> last_unit_in(std::string_view text) {
  const std::size_t at = text.rfind("unit[");
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(text.find('[', at));
  const std::string_view name = take_word(text, "[]\",");
  const std::optional<double> size = parse<double>(take_word(text, "[]\", "));
  return size && metres_in(name) ? metres_of(name, *size) : std::nullopt;
}

/// Lidar software often writes text that breaks the grammar, and still names its units plainly.
void take_named_units(Crs& crs) {
  const std::string text = lower_case(crs.wkt);
  const std::size_t vertical = std::min({text.find("vert_cs"), text.find("vertc"), text.size()});
  if (text.find("projc") == std::string::npos && text.find("local_cs") == std::string::npos) {
    crs.geocentric = text.find("geoccs") != std::string::npos;
    crs.geographic = text.find("geogc") != std::string::npos;
  }
  if (!crs.geographic) crs.horizontal_m = last_unit_in(std::string_view(text).substr(0, vertical));
  crs.vertical_m = last_unit_in(std::string_view(text).substr(vertical));
  if (!crs.geographic && !crs.horizontal_m) crs.unknown = "its WKT";
}

template <class Value>
std::vector<Value> values_in(std::string_view bytes) {
  std::vector<Value> values(bytes.size() / sizeof(Value));
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = load<Value>(bytes, at * sizeof(Value));
  return values;
}

/// A key for the unit overrules the system's own.
void take_unit_key(int unit, std::optional<double>& metres, Crs& crs) {
  if (!is_registered(unit)) return;
  if (const std::optional<double> stated = metres_in_epsg_unit(unit)) {
    metres = stated;
  } else if (const std::optional<CrsPart> system = crs_of_code(unit).horizontal;
             system && system->kind == CrsPart::kProjected) {
    metres = metres.value_or(system->unit_m);  // Leica's software puts the system's code here.
  } else if (!metres && !crs.geographic) {
    crs.unknown = fmt::format("the unit EPSG:{}", unit);
  }
}

void set_unit_key(KeyTable& table, KeyTable::Key key, std::optional<double> metres) {
  constexpr std::array<std::pair<std::uint16_t, double>, 3> kUnits = {
      {{9001, 1}, {9002, kFootM}, {9003, kSurveyFootM}}};
  for (const auto& [code, size] : kUnits) {
    if (metres && std::abs(*metres - size) < 1e-9) table.set(key, code);
  }
}

KeyTable table_of(const CrsParts& parts) {
  KeyTable table;
  if (parts.vertical && is_registered(parts.vertical->epsg))
    table.set(KeyTable::kVerticalCrs, static_cast<std::uint16_t>(parts.vertical->epsg));
  const CrsPart& part = parts.horizontal.value();
  if (is_registered(part.epsg)) {
    table.set(part.kind == CrsPart::kGeographic ? KeyTable::kGeodeticCrs : KeyTable::kProjectedCrs,
              static_cast<std::uint16_t>(part.epsg));
  } else {
    // GDAL and ArcGIS both read a system that has no code from this citation.
    table.set(KeyTable::kModelType, kUserDefined);
    table.set(KeyTable::kProjectedCitation, "ESRI PE String = " + part.esri_wkt);
  }
  return table;
}

}  // namespace

Crs Crs::from_wkt(std::string_view text) {
  text = text.substr(0, std::min(text.find('\0'), kLongestWkt));
  // Writers that have no system put quotes, or a word such as "unknown".
  if (text.find_first_of("[(") == std::string_view::npos) return {};
  Crs crs{.wkt = std::string(text)};
  const CrsParts parts = crs_of_wkt(crs.wkt);
  parts.horizontal || parts.vertical ? take_parts(parts, crs) : take_named_units(crs);
  const bool projected = parts.horizontal ? parts.horizontal->kind == CrsPart::kProjected
                                          : lower_case(text).find("projc") != std::string::npos;
  if (projected) crs.id = parts.horizontal && !parts.horizontal->id.empty() ? parts.horizontal->id : crs.wkt;
  return crs;
}

Crs Crs::from_geo_keys(std::string_view directory, std::string_view doubles, std::string_view ascii) {
  Crs crs{.keys = {values_in<std::uint16_t>(directory), values_in<double>(doubles), std::string(ascii)}};
  const KeyTable table(crs.keys);
  const int model = table.code(KeyTable::kModelType);
  const int projected = table.code(KeyTable::kProjectedCrs);
  const bool geodetic = projected == 0 && model != KeyTable::kProjectedModel && model != kUserDefined;
  const int horizontal = geodetic ? table.code(KeyTable::kGeodeticCrs) : projected;
  const int vertical = table.code(KeyTable::kVerticalCrs);
  if (is_registered(horizontal)) take_parts(crs_of_code(horizontal), crs);
  if (is_registered(vertical)) take_parts({.vertical = crs_of_code(vertical).vertical}, crs);
  if (geodetic) {
    crs.geocentric |= model == KeyTable::kGeocentricModel;
    crs.geographic = !crs.geocentric && !crs.horizontal_m && (model == KeyTable::kGeographicModel || horizontal != 0);
  }

  take_unit_key(table.code(KeyTable::kLinearUnits), crs.horizontal_m, crs);
  take_unit_key(table.code(KeyTable::kVerticalUnits), crs.vertical_m, crs);
  if (const double size = table.number(KeyTable::kLinearUnitSize);
      table.code(KeyTable::kLinearUnits) == kUserDefined && size > 0)
    crs.horizontal_m = metres_of("", size);
  const auto is_code = [](int code) { return code != 0 && code != kUserDefined; };
  if (is_code(vertical) && !names_vertical_datum(vertical) && !crs.vertical_m && !crs_of_code(vertical).horizontal)
    crs.unknown = fmt::format("EPSG:{}", vertical);
  if (is_code(projected) && !crs.geographic && !crs.horizontal_m) crs.unknown = fmt::format("EPSG:{}", projected);

  if (is_code(projected)) crs.id = fmt::format("EPSG:{}", projected);
  if (projected == kUserDefined) {
    const std::string definition = std::string(directory).append(doubles);
    crs.id = fmt::format("user-defined {:08x}",
                         crc32_z(0, reinterpret_cast<const Bytef*>(definition.data()), definition.size()));
  }
  return crs;
}

GeoKeys Crs::geo_keys() const {
  const CrsParts parts = wkt.empty() ? CrsParts() : crs_of_wkt(wkt, true);
  const bool from_wkt =
      parts.horizontal && (is_registered(parts.horizontal->epsg) || !parts.horizontal->esri_wkt.empty());
  KeyTable table = from_wkt ? table_of(parts) : KeyTable(keys);
  if (table.code(KeyTable::kModelType) == 0) {
    if (table.code(KeyTable::kProjectedCrs) == 0 && !geographic) return {};
    table.set(KeyTable::kModelType, geographic ? KeyTable::kGeographicModel : KeyTable::kProjectedModel);
  }
  table.set(KeyTable::kRasterType, KeyTable::kPixelIsArea);
  if (from_wkt) set_unit_key(table, KeyTable::kLinearUnits, horizontal_m);
  if (from_wkt) set_unit_key(table, KeyTable::kVerticalUnits, vertical_m);
  return table.encode();
}

}  // namespace terracut
