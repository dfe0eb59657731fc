#pragma once

#include <functional>
#include <memory>
#include <ostream>
#include <span>

#include "files/values.hpp"
#include "terracut/cloud/cloud.hpp"
#include "terracut/io/crs.hpp"

namespace terracut {

/// Tables are read and written this many rows at a time, so that a file need not fit in memory.
inline constexpr std::size_t kBatchRows = 50'000;
inline constexpr std::size_t kMaxFields = 1024;
inline constexpr std::size_t kMaxHeaderBytes = 1 << 20;

/// Some fields of consecutive rows.
struct Batch {
  std::size_t first = 0;
  std::size_t rows = 0;
  std::vector<std::vector<double>> columns;
};
/// Returns whether to go on.
using BatchVisitor = std::function<bool(const Batch&)>;

struct FieldUpdate {
  std::string name;
  ValueType type_if_new;
  /// Gives a point's value from its old one, which is NaN in a new field. NaN leaves it as it is, or 0 in a new field.
  /// For each point, updates are asked in their order.
  std::function<double(std::size_t point, double old)> value;
};

/// A cloud format as a table of named numbers, over bytes that must outlive it. What the names mean is left to
/// CloudFile. Everything throws InputError for bad contents.
class PointTable {
 public:
  struct Field {
    std::string name;
    double whole_limit;  ///< It holds every whole number from 0 to this. Negative if it cannot be written.
    bool holds_fractions = false;
  };

  virtual ~PointTable() = default;

  virtual std::size_t size() const = 0;
  virtual std::string format() const = 0;
  /// As in CloudFile, each without the other.
  virtual std::vector<std::string> doubts() const { return {}; }
  virtual std::vector<std::string> caveats() const { return {}; }
  /// Empty, unless it has LAS's fields "classification" and "withheld". Then points of these classes are left out.
  virtual std::vector<Code> classes_left_out() const { return {}; }
  virtual Crs crs() const { return {}; }
  /// What the header says, if it does.
  virtual std::optional<Bounds> stated_bounds() const { return {}; }
  virtual std::vector<Field> fields() const = 0;
  /// Takes the exact names of those.
  virtual void read(std::span<const std::string> fields, const BatchVisitor& visit) const = 0;
  virtual std::vector<Triangle> triangles() const { return {}; }
  virtual void write(std::ostream& out, std::span<const FieldUpdate> updates) const = 0;
  /// What the first field that `write` adds under this name is called when the copy is read.
  virtual std::string name_once_added(const std::string& name) const { return name; }
};

std::unique_ptr<PointTable> parse_ply(std::string_view bytes);
std::unique_ptr<PointTable> parse_las(std::string_view bytes);
std::unique_ptr<PointTable> parse_pcd(std::string_view bytes);
/// With `counted`, lines of one number give the count of the points that follow, as in PTS.
std::unique_ptr<PointTable> parse_text_cloud(std::string_view bytes, bool counted);
/// `labels` may be empty. The table writes the labels' file.
std::unique_ptr<PointTable> parse_kitti_sweep(std::string_view points, std::string_view labels);

/// Whether the start of a text has a header of x, y and z, or rows of numbers, which may follow names.
bool starts_like_text_cloud(std::string_view start);

}  // namespace terracut
