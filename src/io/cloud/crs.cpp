#include "terracut/io/crs.hpp"

#include <array>
#include <map>

#include "cloud/epsg_feet.hpp"
#include "files/text.hpp"
#include "files/values.hpp"
#include "terracut/io/files.hpp"

namespace terracut {
namespace {

constexpr double kFootM = 0.3048;
constexpr double kSurveyFootM = 1200.0 / 3937;

/// GeoTIFF 1.1, annex B.
enum GeoKey {
  kModelType = 1024,
  kGeodeticCrs = 2048,
  kProjectedCrs = 3072,
  kLinearUnits = 3076,
  kLinearUnitSize = 3077,
  kVerticalCrs = 4096,
  kVerticalUnits = 4099
};
constexpr int kGeographicModel = 2;
constexpr int kDoublesTag = 34736;
constexpr int kUserDefined = 32767;

std::optional<double> metres_in_epsg(int unit, int system) {
  if (unit >= 9001 && unit <= 9003) return std::array{1.0, kFootM, kSurveyFootM}[unit - 9001];
  if (system == 0 || system == kUserDefined) return std::nullopt;
  const auto holds = [&](const CodeRun& run) {
    return system >= run.first && system <= run.last && (system - run.first) % run.step == 0;
  };
  return std::ranges::any_of(kSystemsInFeet, holds) ? kFootM : 1;
}

/// KEYWORD[value, value, CHILD[...]]
struct WktNode {
  std::string keyword;
  std::vector<std::string_view> values;
  std::vector<WktNode> children;

  /// Takes what follows an opening bracket, up to its closing one.
  void read(std::string_view& text, int depth) {
    constexpr int kDeepest = 32;
    while (!text.empty() && depth < kDeepest) {
      const bool quoted = text[0] == '"';
      const std::size_t end = std::min(quoted ? text.find('"', 1) : text.find_first_of("[](),\" \t\r\n"), text.size());
      const std::string_view word = quoted ? text.substr(1, end - 1) : text.substr(0, end);
      const char after = end < text.size() ? text[end] : ']';
      text.remove_prefix(std::min(end + (quoted || after != '"'), text.size()));
      if (after == '[' || after == '(') {
        children.push_back({lower_case(word)});
        children.back().read(text, depth + 1);
        continue;
      }
      if (quoted || !word.empty()) values.push_back(word);
      if (after == ']' || after == ')') return;
    }
  }

  const WktNode* child(std::string_view keywords) const {
    const auto named = [words = split(keywords)](const WktNode& node) {
      return std::ranges::count(words, node.keyword) > 0;
    };
    const auto found = std::ranges::find_if(children, named);
    return found == children.end() ? nullptr : &*found;
  }

  const WktNode* descendant(std::string_view keywords) const {
    const WktNode* found = child(keywords);
    for (const WktNode& node : children)
      found = found != nullptr || node.keyword == "targetcrs" ? found : node.descendant(keywords);
    return found;
  }

  /// Of a system's own unit, or of its first axis.
  std::optional<double> metres() const {
    const WktNode* unit = child("unit lengthunit");
    if (unit == nullptr && child("axis") != nullptr) unit = child("axis")->child("unit lengthunit");
    if (unit == nullptr || unit->values.size() < 2) return std::nullopt;
    const std::optional<double> factor = parse<double>(unit->values[1]);
    // Some writers name the foot and give its size as 1.
    if (factor.value_or(1) == 1) return metres_in(unit->values[0]).value_or(1);
    return *factor > 0 && std::isfinite(*factor) ? factor : std::nullopt;
  }
};

}  // namespace

Crs Crs::from_wkt(std::string_view text) {
  constexpr std::size_t kLongest = 1 << 16;
  text = text.substr(0, std::min(text.find('\0'), kLongest));
  WktNode root;
  std::string_view rest = text;
  root.read(rest, 0);
  Crs crs;
  if (const WktNode* projected = root.descendant("projcs projcrs projectedcrs")) {
    const WktNode* id = projected->child("authority id");
    crs.id = id != nullptr && id->values.size() >= 2 ? fmt::format("{}:{}", id->values[0], id->values[1])
                                                     : std::string(text);
    crs.horizontal_m = projected->metres();
  } else if (const WktNode* local = root.descendant("local_cs engcrs")) {
    crs.horizontal_m = local->metres();
  } else {
    crs.geographic = root.descendant("geogcs geogcrs geographiccrs") != nullptr;
  }
  if (const WktNode* vertical = root.descendant("vert_cs vertcs vertcrs verticalcrs"))
    crs.vertical_m = vertical->metres();
  return crs;
}

Crs Crs::from_geo_keys(std::string_view directory, std::string_view doubles) {
  // Entries are a key, where its value is (0 for in place), a count and the value. The first is a header.
  std::map<int, int> keys;
  double unit_m = 0;
  for (std::size_t at = 8; at + 8 <= directory.size(); at += 8) {
    const auto [key, place, count, value] = load<std::array<std::uint16_t, 4>>(directory, at);
    if (place == 0) keys[key] = value;
    if (key == kLinearUnitSize && place == kDoublesTag && value < doubles.size() / 8)
      unit_m = load<double>(doubles, std::size_t{8} * value);
  }
  const int system = keys[kProjectedCrs];
  Crs crs{.geographic = system == 4326 || (system == 0 && (keys[kModelType] == kGeographicModel ||
                                                           (keys[kModelType] == 0 && keys[kGeodeticCrs] != 0)))};
  if (system != 0) crs.id = system == kUserDefined ? "user-defined" : fmt::format("EPSG:{}", system);
  crs.horizontal_m = metres_in_epsg(keys[kLinearUnits], system);
  if (keys[kLinearUnits] == kUserDefined && unit_m > 0 && std::isfinite(unit_m)) crs.horizontal_m = unit_m;
  crs.vertical_m = metres_in_epsg(keys[kVerticalUnits], keys[kVerticalCrs]);
  return crs;
}

std::optional<double> metres_in(std::string_view unit) {
  const std::string name = lower_case(unit);
  if (std::ranges::any_of(std::array{"ft", "foot", "feet"},
                          [&](const char* word) { return name.find(word) != std::string::npos; })) {
    return name.find("us") != std::string::npos ? kSurveyFootM : kFootM;
  }
  if (name == "m" || name.starts_with("metre") || name.starts_with("meter")) return 1;
  const std::map<std::string, double> others = {{"mm", 0.001}, {"cm", 0.01}, {"km", 1000}, {"in", 0.0254}};
  return others.contains(name) ? std::optional(others.at(name)) : std::nullopt;
}

Units Units::named(std::string_view names) {
  const std::vector<std::string_view> words = split(names, ", ");
  const bool known = !words.empty() && words.size() <= 2 && metres_in(words.front()) && metres_in(words.back());
  require(known,
          "'{}' are no units: give m, cm, mm, km, ft, us-ft or in, or a horizontal and a vertical one such as m,ft",
          names);
  return {*metres_in(words.front()), *metres_in(words.back())};
}

}  // namespace terracut
