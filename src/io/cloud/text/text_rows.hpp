#pragma once

/// Lines of cells, as text clouds and PCD have.

#include "cloud/point_table.hpp"

namespace terracut {

/// Removes and returns the next line, without its ending.
std::string_view take_line(std::string_view& text);

/// Splits at a separator that is outside quotes, or at runs of blanks for ' '. Cells lose the blanks around them.
void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells);

/// Takes quotes and a decimal comma. An empty cell is NaN, and anything else that is no number is nothing.
std::optional<double> number_in_cell(std::string_view cell);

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

  /// Checks the shape of every row, and any stated counts.
  std::size_t count() const;
  void read(std::span<const std::string> fields, const BatchVisitor& visit) const;
  /// The header, with the name of each new field after its last.
  std::string header_with(std::span<const FieldUpdate> updates) const;
  /// Writes the body with the updates made, and every other byte as it is. New fields go at the end of each row.
  void write(std::ostream& out, std::span<const FieldUpdate> updates) const;
};

}  // namespace terracut
