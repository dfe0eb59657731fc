#pragma once

#include "filter/columns.hpp"
#include "filter/plane_fit.hpp"

namespace terracut {

/// A surface through chosen candidates, which others are measured against.
class Support {
 public:
  struct Vertex {
    int candidate;
    float trust;          ///< How surely it is ground.
    FittedPlane tangent;  ///< Through its neighbours, with itself as the origin.
    float drop;           ///< To its lowest neighbour, beyond what a steep slope explains.
  };
  static constexpr int kFeatures = 17;

  /// `trust` is for each candidate, and those above 0 are chosen.
  Support(const Candidates& candidates, std::span<const float> trust);

  /// How a point lies among its natural neighbours. If it is a vertex, it is not measured against itself.
  /// Returns the end of what it wrote.
  float* describe(const TerrainPoint& point, float* out) const;

  const Triangulation& surface() const { return surface_; }
  const std::vector<Vertex>& vertices() const { return vertices_; }
  /// Between candidates, without the slivers along the hull and across wide voids.
  std::vector<Graph::Edge> edges() const;

 private:
  Triangulation surface_;
  std::vector<Vertex> vertices_;
};

/// Planes through a support's vertices in the 3x3 cells around each cell of a grid.
class WidePlanes {
 public:
  static constexpr int kFeatures = 5;

  WidePlanes(const Grid<PointColumn>& columns, const Support& support, int side_m);
  /// With `is_vertex`, the point's own part in the plane is taken out.
  float* describe(const TerrainPoint& point, bool is_vertex, float* out) const;

 private:
  struct Sums {
    PlaneSums plane;
    double drop = 0;
    double columns = 0;
  };

  int side_m_;
  Grid<Sums> sums_;
};

}  // namespace terracut
