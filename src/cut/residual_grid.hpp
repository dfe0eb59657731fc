#pragma once

#include <cstddef>
#include <cstdint>

#include "terracut/cut/problem.hpp"

namespace terracut {

/// A view of a grid's residual graph, as five planes of `plane_size` values: the four arcs, then the excess.
///
/// Node (x, y) is at `(y + 1) * stride + x`. Rows and columns are padded to whole vectors, and there is a spare row
/// above and below. Padding has no excess and no capacity, so nothing needs to check for the border.
struct ResidualGrid {
  using Arc = std::uint8_t;
  using Flow = Capacity;
  using Excess = Capacity;
  enum Plane : Arc { kRight, kLeft, kDown, kUp, kExcess, kPlanes };

  Capacity* planes;
  std::ptrdiff_t plane_size;
  int stride;
  int rows;  ///< Without the two spare ones.

  Capacity* row(int plane, int y) const { return planes + plane * plane_size + std::ptrdiff_t{y + 1} * stride; }

  Capacity& excess(int node) const { return capacity(node, kExcess); }
  static Arc first_arc(int /*node*/) { return kRight; }
  static Arc end_arc(int /*node*/) { return kExcess; }
  int head(int node, Arc arc) const { return node + steps[arc]; }
  static Arc reverse(Arc arc) { return arc ^ 1U; }
  Capacity& capacity(int node, Arc arc) const { return planes[arc * plane_size + node]; }

  int steps[4] = {1, -1, stride, -stride};
};

}  // namespace terracut
