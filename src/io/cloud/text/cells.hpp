#pragma once

/// Lines of text, and the cells of a table in them.

#include <optional>
#include <string_view>
#include <vector>

namespace terracut {

using Cells = std::vector<std::string_view>;

/// Removes and returns the next line, without its ending.
std::string_view take_line(std::string_view& text);

/// Splits at a separator, or at runs of blanks for ' ', and stops after `most` cells and one more. Cells lose the
/// blanks around them. Only a cell that starts and ends with a quote is quoted, so an inch mark is an ordinary letter.
/// Returns whether a cell starts with a quote that the line does not close.
bool split_cells(std::string_view line, char separator, Cells& cells, std::size_t most = 1024);

/// For a line that leaves a quote open: removes the lines of `rest` that close it, and returns the whole record.
/// Nothing, with `rest` as it was, if no line nearby does.
std::optional<std::string_view> take_rest_of_record(std::string_view line, char separator, std::string_view& rest);

/// Takes quotes and a decimal comma. An empty cell is NaN, and anything else that is no number is nothing.
std::optional<double> number_in_cell(std::string_view cell);
/// The same, but false for an empty cell.
inline bool is_number(std::string_view cell) { return !cell.empty() && number_in_cell(cell); }

/// How many there are, less empty ones at the end, which spreadsheets add and drop.
std::size_t count_filled(const Cells& cells);

}  // namespace terracut
