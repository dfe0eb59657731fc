#pragma once

#include <optional>
#include <utility>

#include "ground/ground_tile.hpp"

namespace terracut {

/// Makes one tile's share of the rasters from its judged points. The tile must outlive it.
class TileSurfaces {
 public:
  TileSurfaces(const GroundTile& tile, double resolution_m, bool with_surface);

  /// Takes the points of the area and its margin.
  void add(std::span<const TerrainPoint> points, std::span<const PointKind> kinds);
  /// Through the ground point nearest the middle of each small cell, and through `coarse` beyond the margin.
  Triangulation triangulate_ground(std::span<const TerrainPoint> coarse) const;
  void write_rasters(const Triangulation& ground, Terrain& terrain) const;

  /// The cell of Terrain::ground_density.
  static double coarse_cell_m(double resolution_m);

 private:
  /// A value for each cell of the world's grid that lies in the tile's area or margin.
  template <class Value>
  struct Layer {
    double cell_m;
    Window window;
    double west, south;  ///< In the tile's frame.
    Grid<Value> grid;

    Layer(const GroundTile& tile, double cell, const Value& empty);
    /// Null outside.
    const Value* find(const TerrainPoint& point) const;
    Value* find(const TerrainPoint& point) { return const_cast<Value*>(std::as_const(*this).find(point)); }
  };

  const GroundTile& tile_;
  Layer<TerrainPoint> ground_;
  std::optional<Layer<TerrainPoint>> tops_;
  Layer<float> ground_counts_;
  Layer<float> occupied_;
};

/// Those in the tile's own area.
void find_suspects(const GroundTile& tile, const Triangulation& ground, std::vector<Suspect>& suspects);

}  // namespace terracut
