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
  if (found == attributes.end()) return nullptr;
  return std::ranges::count(kAttributeNames, name) == 0 || std::ranges::any_of(found->values, measured) ? &*found
                                                                                                        : nullptr;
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

void LabelledCloud::append(const LabelledCloud& part) {
  const auto extend = [](auto& values, const auto& more) { values.insert(values.end(), more.begin(), more.end()); };
  if (cloud.positions.empty()) cloud.attributes.resize(part.cloud.attributes.size());
  require(cloud.attributes.size() == part.cloud.attributes.size(), "the parts of a cloud differ in their attributes");
  extend(cloud.positions, part.cloud.positions);
  extend(cloud.left_out, part.cloud.left_out);
  extend(codes, part.codes);
  for (std::size_t at = 0; at < cloud.attributes.size(); ++at) {
    cloud.attributes[at].name = part.cloud.attributes[at].name;
    extend(cloud.attributes[at].values, part.cloud.attributes[at].values);
  }
}

LabelledCloud LabelledCloud::select(std::span<const int> points) const {
  const auto pick = [&](const auto& values) {
    std::decay_t<decltype(values)> picked;
    for (const int point : points.first(values.empty() ? 0 : points.size())) picked.push_back(values.at(point));
    return picked;
  };
  LabelledCloud part{{pick(cloud.positions), {}, {}, pick(cloud.left_out)}, pick(codes)};
  for (const auto& [name, values] : cloud.attributes) part.cloud.attributes.push_back({name, pick(values)});
  return part;
}

void Bounds::extend(const Bounds& other) {
  for (int axis = 0; axis < 3; ++axis) {
    low[axis] = std::min(low[axis], other.low[axis]);
    high[axis] = std::max(high[axis], other.high[axis]);
  }
}

Bounds bounds_of(const Cloud& cloud) {
  Bounds bounds{{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
  for (std::size_t point = 0; point < cloud.positions.size(); ++point) {
    if (cloud.usable(point)) bounds.extend({cloud.positions[point], cloud.positions[point]});
  }
  return bounds;
}

}  // namespace terracut
