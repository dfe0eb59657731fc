#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "terracut/network/graph.hpp"
#include "terracut/terrain/point.hpp"

namespace terracut {

/// The Delaunay triangulation of points seen from above: a triangulated irregular network.
///
/// Its tests are exact, on x and y rounded to kStepM, and ties are broken by position. So the triangles at a place
/// depend only on the points around it, and not on their order. Any number of threads may query one at once.
class Triangulation {
 public:
  static constexpr float kStepM = 1.0F / 1024;
  /// Points and queries must lie within this distance of the origin, in x and in y.
  static constexpr float kExtentM = 4096;
  /// A triangle that reaches outside the points' hull has this for one or more corners.
  static constexpr int kOutside = -1;

  /// Of points at one place, only one is used.
  explicit Triangulation(std::vector<TerrainPoint> points);

  const std::vector<TerrainPoint>& points() const { return points_; }
  std::vector<Graph::Edge> edges() const;

  /// Of the triangle that holds a place, anticlockwise.
  std::array<int, 3> corners_at(float x, float y) const;
  /// Interpolated in the triangle with those corners. Outside the hull it is the height of the nearest place on the
  /// triangle's edge. NaN if there are no points.
  float height_at(float x, float y, const std::array<int, 3>& corners) const;
  float height_at(float x, float y) const { return height_at(x, y, corners_at(x, y)); }
  /// The points that one at this place would be joined to. One that is already there is left out.
  void natural_neighbours(float x, float y, std::vector<int>& neighbours) const;

 private:
  struct Site {
    std::int32_t x;
    std::int32_t y;
    bool operator==(const Site&) const = default;
    bool operator<(const Site& other) const { return x != other.x ? x < other.x : y < other.y; }
  };

  static Site site_of(float x, float y);
  const Site& start_of(int edge) const { return sites_[starts_[edge]]; }
  int point_at(int edge) const { return starts_[edge] < std::ssize(points_) ? starts_[edge] : kOutside; }
  bool circle_holds(int edge, const Site& site) const;
  int walk(int edge, const Site& site) const;
  int locate(const Site& site) const;
  int insert(int vertex, int near, std::vector<int>& doubtful);
  void pair(int edge, int twin);
  void add_rim(int edge, const Site& site, std::vector<int>& neighbours) const;
  void index();

  std::vector<TerrainPoint> points_;
  std::vector<Site> sites_;  ///< The points, and then the corners of a triangle far around them.
  /// Each triangle is three consecutive half-edges. These are the site that each starts at, and the one that runs the
  /// other way, or -1.
  std::vector<int> starts_;
  std::vector<int> twins_;
  /// A grid over the points, with a half-edge near each cell for searches to start from.
  std::vector<int> hints_;
  Site low_{};
  int hint_shift_ = 0;
  int hint_columns_ = 1;
  int hint_rows_ = 1;
};

}  // namespace terracut
