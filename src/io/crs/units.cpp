#include <array>
#include <map>

#include "files/text.hpp"
#include "terracut/io/crs.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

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
  return {metres_in(words.front()).value(), metres_in(words.back()).value()};
}

}  // namespace terracut
