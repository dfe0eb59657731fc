#pragma once

/// What the header of a text cloud says of its columns.

#include <array>
#include <string>
#include <vector>

namespace terracut {

struct Heading {
  std::string name;
  std::string unit;  ///< As in "Z (ft)".

  static Heading of(std::string_view cell);
  /// For a name such as "z_ft".
  Heading with_unit_apart() const;
};
using Headings = std::vector<Heading>;
using AxisColumns = std::array<std::size_t, 3>;

Headings headings_in(std::string_view line, char separator);
/// The column of each axis, or the number of columns.
AxisColumns axes_in(const Headings& headings);
bool names_axes(const Headings& headings);
/// Throws InputError if another column could as well be one of these axes.
void check_axes_are_clear(const Headings& headings, const AxisColumns& axes);

}  // namespace terracut
