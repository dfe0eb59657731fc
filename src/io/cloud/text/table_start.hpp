#pragma once

#include <optional>

#include "cloud/text/text_rows.hpp"

namespace terracut {

/// A comment that ends such a title as could be taken for points.
inline constexpr std::string_view kPointsFollow = "# points";

/// Titles, comments and blank lines may take this many lines before the table.
inline constexpr std::size_t kMostLeadingLines = 1000;

/// Where the table in a text starts, and how its cells are separated.
struct TableStart {
  std::string_view header;  ///< Empty if there is none.
  std::string_view above;   ///< The last line before the rows that is not blank.
  std::string_view body;
  std::size_t line = 1;
  char separator = ' ';
  /// These two are for a table with no header.
  std::size_t columns = 0;
  bool named_points = false;  ///< Each row has a name before its coordinates.
  /// Lines such as "Origin 1 2 3" stand above it. With as many columns, it would seem to start at them.
  bool title_looks_like_points = false;
};

std::optional<TableStart> find_table_start(std::string_view text);

/// Whether the rows have a name in front that the header does not count, as R's write.table gives them.
bool has_row_names(const TableStart& start);

/// Whether the line above a table with no header would pass for the headings of so many columns.
bool could_head(const TableStart& start, std::size_t columns);

}  // namespace terracut
