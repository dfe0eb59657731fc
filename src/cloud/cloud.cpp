#include "terracut/cloud/cloud.hpp"

#include <algorithm>
#include <cmath>

#include "terracut/base/error.hpp"
#include "terracut/cut/problem.hpp"

namespace terracut {

bool Cloud::usable(std::size_t point) const {
  const auto& [x, y, z] = positions[point];
  return (left_out.empty() || left_out[point] == 0) && std::isfinite(x + y + z);
}

const Attribute* Cloud::attribute(std::string_view name) const {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  const auto measured = [](float value) { return value != 0 && std::isfinite(value); };
  return found != attributes.end() && std::ranges::any_of(found->values, measured) ? &*found : nullptr;
}

void Cloud::validate() const {
  const std::size_t points = positions.size();
  require(points <= kMaxCutNodes, "a cloud may have {} points, not {}", kMaxCutNodes, points);
  require(left_out.empty() || left_out.size() == points, "left_out has {} values for {} points", left_out.size(),
          points);
  for (const Attribute& attribute : attributes) {
    require(attribute.values.size() == points, "{} has {} values for {} points", attribute.name,
            attribute.values.size(), points);
  }
  for (const Triangle& triangle : triangles) {
    require(std::ranges::all_of(triangle, [&](std::size_t vertex) { return vertex < points; }),
            "a triangle names a point beyond the {} that there are", points);
  }
}

Bounds bounds_of(const Cloud& cloud) {
  Bounds bounds{{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
  for (std::size_t point = 0; point < cloud.positions.size(); ++point) {
    if (!cloud.usable(point)) continue;
    for (int axis = 0; axis < 3; ++axis) {
      bounds.low[axis] = std::min(bounds.low[axis], cloud.positions[point][axis]);
      bounds.high[axis] = std::max(bounds.high[axis], cloud.positions[point][axis]);
    }
  }
  return bounds;
}

}  // namespace terracut
