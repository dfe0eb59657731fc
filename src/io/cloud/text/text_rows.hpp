#pragma once

/// Lines of cells, as text clouds and PCD have.

#include "cloud/point_table.hpp"
#include "cloud/text/cells.hpp"

namespace terracut {

struct TextRows {
  std::string_view body;
  std::size_t first_line = 1;  ///< The body's number in the file.
  char separator = ' ';
  bool decimal_comma = false;
  /// For each column. Those that are no field have no name.
  std::vector<std::string> names;
  /// Lines that hold no point, beyond blank ones and comments.
  std::string_view repeated_header;
  bool has_count_lines = false;
  /// Columns that a format expects and these rows lack. They are written as zeros before any field is added, which
  /// would otherwise be taken for one of them.
  struct Gap {
    std::size_t after, columns;
  };
  std::vector<Gap> gaps;

  /// Checks the shape of every row, and any stated counts.
  std::size_t count() const;
  void read(std::span<const std::string> fields, const BatchVisitor& visit) const;
  /// The header, with the name of each new field after its last.
  std::string header_with(std::span<const FieldUpdate> updates) const;
  /// Writes the body with the updates made, and every other byte as it is. New fields go at the end of each row.
  void write(std::ostream& out, std::span<const FieldUpdate> updates) const;
};

}  // namespace terracut
