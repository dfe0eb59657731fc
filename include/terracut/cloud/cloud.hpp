#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace terracut {

/// With z up. Doubles, since survey coordinates are millions of metres.
using Position = std::array<double, 3>;
using Triangle = std::array<int, 3>;

/// A user's own number for a class.
using Code = std::int32_t;
inline constexpr Code kNoCode = -1;

/// What files are searched for. Colours run from 0 to 255.
inline constexpr std::array<std::string_view, 7> kAttributeNames = {
    "intensity", "red", "green", "blue", "near_infrared", "return_number", "number_of_returns"};

/// One number for each point. Any other name is a feature of the user's own.
struct Attribute {
  std::string name;
  std::vector<float> values;
};

struct Cloud {
  std::vector<Position> positions;
  std::vector<Triangle> triangles;
  std::vector<Attribute> attributes;
  /// Empty, or 1 for each point that neither teaches nor is labelled, such as noise.
  std::vector<std::uint8_t> left_out;

  /// False for points that are left out, and for those with a coordinate that is not finite.
  bool usable(std::size_t point) const;
  /// Null if it is not there, or is one of kAttributeNames and all zero, which is how files say that it was not
  /// measured.
  const Attribute* attribute(std::string_view name) const;
  /// Throws ArgumentError unless the parts fit each other.
  void validate() const;
};

struct LabelledCloud {
  Cloud cloud;
  std::vector<Code> codes;  ///< For each point. kNoCode is unlabelled.

  /// Adds the points of a part that has the same attributes, unless it is the first. Its triangles are not taken.
  void append(const LabelledCloud& part);
  /// Those points, with no triangles.
  LabelledCloud select(std::span<const int> points) const;
};

/// Of the usable points. `low` is above `high` if there are none.
struct Bounds {
  Position low;
  Position high;

  bool empty() const { return low[0] > high[0]; }
  void extend(const Bounds& other);
};
Bounds bounds_of(const Cloud& cloud);

}  // namespace terracut
