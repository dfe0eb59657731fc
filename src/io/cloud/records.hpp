#pragma once

/// Binary rows of one size, as most cloud formats have.

#include "cloud/point_table.hpp"

namespace terracut {

/// Where a field is in a row.
struct Slot {
  std::string name;
  std::size_t at;
  ValueType type;
  unsigned bits = 0;  ///< For part of a byte.
  unsigned shift = 0;
  double scale = 1;
  double offset = 0;
  double no_data = NAN;  ///< A stored value that means "not measured", and is read as NaN.

  unsigned mask() const { return (1U << bits) - 1; }
  void read(std::string_view rows, std::size_t row_size, std::vector<double>& values) const;
  void write(std::string& rows, std::size_t start, double value) const;
};

struct RecordLayout {
  std::vector<Slot> slots;
  std::size_t row_size = 0;

  void add(std::string name, ValueType type);
  const Slot* find(std::string_view name) const;
  std::vector<PointTable::Field> fields() const;

  /// `first` is the number of the first of the rows.
  Batch read(std::string_view rows, std::size_t first, std::span<const std::string> fields) const;
  /// Rows with the updates made. Fields that are new go at the end of each, in their order.
  std::string update(std::string_view rows, std::size_t first, std::span<const FieldUpdate> updates) const;

  /// The same for rows that are all in memory.
  void read_all(std::string_view rows, std::span<const std::string> fields, const BatchVisitor& visit) const;
  void update_all(std::string_view rows, std::span<const FieldUpdate> updates, std::ostream& out) const;
};

}  // namespace terracut
