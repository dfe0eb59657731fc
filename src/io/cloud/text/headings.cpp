#include "cloud/text/headings.hpp"

#include "cloud/text/cells.hpp"
#include "files/text.hpp"
#include "terracut/io/crs.hpp"
#include "terracut/io/files.hpp"

namespace terracut {
namespace {

/// Surveyors use each of these for a point's level, and also for the height of a pole or a tree.
constexpr std::array<std::string_view, 4> kVagueHeights = {"height", "altitude", "alt", "h"};

std::string bare_name(const Heading& heading) { return lower_case(heading.with_unit_apart().name); }

}  // namespace

Heading Heading::of(std::string_view cell) {
  const std::size_t bracket = std::min(cell.find_first_of("(["), cell.size());
  std::string_view name = cell.substr(0, bracket);
  name.remove_prefix(std::min(name.find_first_not_of("/#\"' "), name.size()));
  std::string_view unit = cell.substr(bracket);
  return {std::string(name.substr(0, name.find_last_not_of("\"' \r\n") + 1)), lower_case(take_word(unit, "([])\""))};
}

Heading Heading::with_unit_apart() const {
  const std::size_t gap = name.find_last_of("_ \n");
  const std::string last = gap == std::string::npos ? "" : lower_case(name.substr(gap + 1));
  return metres_in(last) || last.starts_with("deg") ? Heading{name.substr(0, gap), last} : *this;
}

Headings headings_in(std::string_view line, char separator) {
  Cells cells;
  split_cells(line, separator, cells);
  Headings headings;
  for (const std::string_view cell : cells) {
    const Heading heading = Heading::of(cell);
    // Between blanks, a comment mark or a unit is a cell of its own, and no column.
    if (separator != ' ' || !heading.name.empty()) {
      headings.push_back(heading);
    } else if (!headings.empty()) {
      headings.back().unit = heading.unit;
    }
  }
  while (!headings.empty() && headings.back().name.empty()) headings.pop_back();
  return headings;
}

AxisColumns axes_in(const Headings& headings) {
  constexpr std::array<std::string_view, 3> kNames = {
      "x easting east e longitude lon long points:0 points_0 points_m_xyz:0",
      "y northing north n latitude lat points:1 points_1 points_m_xyz:1",
      "z elevation elev height altitude alt h points:2 points_2 points_m_xyz:2"};
  static const std::array kChoices = {split(kNames[0]), split(kNames[1]), split(kNames[2])};
  std::vector<std::string> names;
  names.reserve(headings.size());
  for (const Heading& heading : headings) names.push_back(bare_name(heading));
  AxisColumns columns{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto best = std::ranges::find_first_of(kChoices[axis], names);
    columns[axis] = best == kChoices[axis].end() ? names.size() : std::ranges::find(names, *best) - names.begin();
  }
  return columns;
}

bool names_axes(const Headings& headings) { return std::ranges::max(axes_in(headings)) < headings.size(); }

void check_axes_are_clear(const Headings& headings, const AxisColumns& axes) {
  const auto is_vague = [](const Heading& heading) {
    return std::ranges::count(kVagueHeights, bare_name(heading)) > 0;
  };
  for (const std::size_t axis : axes) {
    for (std::size_t other = 0; other < headings.size(); ++other) {
      if (other == axis) continue;
      if (lower_case(headings[other].name) == lower_case(headings[axis].name))
        throw InputError("two columns are called {}", headings[axis].name);
      if (is_vague(headings[axis]) && is_vague(headings[other])) {
        throw InputError("either of the columns '{}' and '{}' could be z: rename the right one to z",
                         headings[axis].name, headings[other].name);
      }
    }
  }
}

}  // namespace terracut
