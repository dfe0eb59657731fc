#pragma once

#include <memory>
#include <span>

#include "terracut/cloud/cloud.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

/// Whether the name is that of a PLY, LAS or LAZ file.
bool is_cloud_file(const Path& path);

class PointTable;

/// A cloud's file, held in memory so that it can be written again with nothing changed but its labels.
/// Errors that its contents cause are InputErrors, and name it.
class CloudFile {
 public:
  explicit CloudFile(Path path);
  CloudFile(CloudFile&&) noexcept;
  ~CloudFile();

  std::size_t size() const;
  /// Such as "LAZ 1.4, point format 6".
  std::string format() const;
  std::vector<std::string> fields() const;
  /// How a written copy will differ from this file beyond its labels, or empty.
  std::string caveat() const;

  Cloud cloud() const;

  /// The field called `wanted`, in any letter case. An empty name, or any usual name for labels, also finds the others.
  /// Empty if there is none.
  std::string find_label_field(std::string_view wanted) const;
  /// Negative values and NaN become kNoCode.
  std::vector<Code> codes(const std::string& field) const;
  /// Throws unless `write` can put codes up to `highest` in that field.
  void check_room(const std::string& field, Code highest) const;

  /// Writes a copy, atomically, with `codes` in `field`, which is added if it is not there. Points with kNoCode keep
  /// what they have. A `confidence` that is not empty goes in a field of that name.
  void write(const Path& path, const std::string& field, std::span<const Code> codes,
             std::span<const float> confidence) const;

 private:
  Path path_;
  std::unique_ptr<PointTable> table_;
};

struct PlyColumn {
  std::string name;
  std::string type;  ///< As PLY names it: uchar, float, double and so on.
  std::vector<double> values;
};

/// A new binary PLY.
std::string encode_ply(std::span<const PlyColumn> columns, std::span<const Triangle> triangles = {});
/// The columns x, y and z.
std::vector<PlyColumn> position_columns(std::span<const Position> positions, const std::string& type);

}  // namespace terracut
