#pragma once

/// New binary PLY files.

#include <span>

#include "terracut/cloud/cloud.hpp"

namespace terracut {

struct PlyColumn {
  std::string name;
  std::string type;  ///< As PLY names it: uchar, float, double and so on.
  std::vector<double> values;
};

/// The columns x, y and z.
std::vector<PlyColumn> position_columns(std::span<const Position> positions, const std::string& type);

std::string encode_ply(std::span<const PlyColumn> columns);

/// The same in parts, for a cloud that is not held whole, or has faces.
std::string encode_ply_header(std::span<const PlyColumn> columns, std::size_t rows, std::size_t triangles);
std::string encode_ply_rows(std::span<const PlyColumn> columns);
std::string encode_ply_faces(std::span<const Triangle> triangles);

}  // namespace terracut
