#pragma once

#include <memory>
#include <ostream>
#include <span>

#include "terracut/cloud/cloud.hpp"
#include "values.hpp"

namespace terracut {

/// New values for one field. NaN leaves a point's value as it is, or 0 in a field that is new.
struct FieldUpdate {
  std::string name;
  ValueType type_if_new;
  std::vector<double> values;
};

/// A cloud format as a table of named numbers. What the names mean is left to CloudFile.
class PointTable {
 public:
  struct Field {
    std::string name;
    double whole_limit;  ///< It holds every whole number from 0 to this. Negative if it cannot be written.
  };

  virtual ~PointTable() = default;

  virtual std::size_t size() const = 0;
  virtual std::string format() const = 0;
  virtual std::string caveat() const { return {}; }
  virtual std::vector<Field> fields() const = 0;
  /// Takes the exact name of one of those.
  virtual std::vector<double> read(const std::string& field) const = 0;
  virtual std::vector<Triangle> triangles() const { return {}; }
  /// 1 for each point that the format marks as not to be used, or empty.
  virtual std::vector<std::uint8_t> left_out() const { return {}; }
  virtual void write(std::ostream& out, std::span<const FieldUpdate> updates) const = 0;
};

/// These throw InputError.
std::unique_ptr<PointTable> parse_ply(std::string bytes);
std::unique_ptr<PointTable> parse_las(std::string bytes);

}  // namespace terracut
