#include "terracut/io/new_ply.hpp"

#include "cloud/ply/ply_header.hpp"
#include "cloud/records.hpp"
#include "terracut/base/error.hpp"

namespace terracut {

std::vector<PlyColumn> position_columns(std::span<const Position> positions, const std::string& type) {
  std::vector<PlyColumn> columns = {{"x", type, {}}, {"y", type, {}}, {"z", type, {}}};
  for (const Position& position : positions) {
    for (int axis = 0; axis < 3; ++axis) columns[axis].values.push_back(position[axis]);
  }
  return columns;
}

std::string encode_ply(std::span<const PlyColumn> columns) {
  return encode_ply_header(columns, columns.empty() ? 0 : columns[0].values.size(), 0) + encode_ply_rows(columns);
}

std::string encode_ply_header(std::span<const PlyColumn> columns, std::size_t rows, std::size_t triangles) {
  std::string text = fmt::format("ply\nformat binary_little_endian 1.0\nelement vertex {}\n", rows);
  for (const PlyColumn& column : columns) text += fmt::format("property {} {}\n", column.type, column.name);
  if (triangles > 0) text += fmt::format("element face {}\nproperty list uchar int vertex_indices\n", triangles);
  return text + "end_header\n";
}

std::string encode_ply_rows(std::span<const PlyColumn> columns) {
  const std::size_t rows = columns.empty() ? 0 : columns[0].values.size();
  RecordLayout layout;
  for (const PlyColumn& column : columns) layout.add(column.name, ply_type(column.type));
  std::string bytes(rows * layout.row_size, '\0');
  for (std::size_t at = 0; at < columns.size(); ++at) {
    require(columns[at].values.size() == rows, "the columns of a PLY differ in length");
    for (std::size_t row = 0; row < rows; ++row)
      layout.slots[at].write(bytes, row * layout.row_size, columns[at].values[row]);
  }
  return bytes;
}

std::string encode_ply_faces(std::span<const Triangle> triangles) {
  constexpr std::size_t kFaceBytes = 1 + sizeof(Triangle);
  std::string bytes(triangles.size() * kFaceBytes, '\3');
  for (std::size_t face = 0; face < triangles.size(); ++face) store(bytes, face * kFaceBytes + 1, triangles[face]);
  return bytes;
}

}  // namespace terracut
