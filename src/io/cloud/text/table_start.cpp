#include "cloud/text/table_start.hpp"

#include "cloud/text/headings.hpp"
#include "files/text.hpp"

namespace terracut {
namespace {

/// Commas come last in rows, where they may be decimal marks. Blanks come last in headers, whose names may hold them.
constexpr std::string_view kRowSeparators = ";\t| ,";
constexpr std::string_view kHeaderSeparators = ";\t|, ";

/// Removes the next line, and those that a quoted cell of it runs over.
std::string_view take_record(std::string_view& text, char separator) {
  Cells cells;
  const std::string_view line = take_line(text);
  if (!split_cells(line, separator, cells)) return line;
  // A stray quote must not swallow rows, whose second and third cells are numbers.
  std::string_view after = text;
  split_cells(take_line(after), separator, cells);
  if (cells.size() >= 3 && is_number(cells[1]) && is_number(cells[2])) return line;
  return take_rest_of_record(line, separator, text).value_or(line);
}

/// Less empty ones at the end.
Cells take_cells(std::string_view& text, char separator) {
  Cells cells;
  split_cells(take_record(text, separator), separator, cells);
  cells.resize(count_filled(cells));
  return cells;
}

bool is_blank_line(std::string_view line) { return line.find_first_not_of(" \t,;") == std::string_view::npos; }

bool has_coordinates_at(const Cells& cells, std::size_t first) {
  return cells.size() >= first + 3 && std::ranges::all_of(std::span(cells).subspan(first, 3), is_number);
}

/// Comments, and settings such as "P0: 1 2 3", are no points.
bool is_named_point(const Cells& cells) {
  return has_coordinates_at(cells, 1) && !is_number(cells[0]) && cells[0].find_first_of("#/%") != 0 &&
         !cells[0].ends_with(':') && cells[0].find('=') == std::string_view::npos;
}

void skip_blank_lines(std::string_view& text) {
  for (std::string_view rest = text; !rest.empty() && is_blank_line(take_line(rest));) text = rest;
}

/// Rows that start at the front of the text. A title may end in three numbers, so named points must be two or more.
std::optional<TableStart> rows_at(std::string_view text, bool named) {
  for (const char separator : kRowSeparators) {
    std::string_view rest = text;
    const Cells cells = take_cells(rest, separator);
    if (named ? !is_named_point(cells) : !has_coordinates_at(cells, 0)) continue;
    skip_blank_lines(rest);
    if (!named || is_named_point(take_cells(rest, separator)))
      return TableStart{.separator = separator, .columns = cells.size(), .named_points = named};
  }
  return std::nullopt;
}

std::optional<TableStart> header_at(std::string_view text) {
  for (const char separator : kHeaderSeparators) {
    std::string_view rest = text;
    const std::string_view header = take_record(rest, separator);
    if (names_axes(headings_in(header, separator)))
      return TableStart{.header = header, .body = rest, .separator = separator};
  }
  return std::nullopt;
}

}  // namespace

std::optional<TableStart> find_table_start(std::string_view text) {
  const char* end = text.end();
  std::string_view window = without_byte_order_mark(text).substr(0, kMaxHeaderBytes);
  std::optional<TableStart> headed;
  std::optional<TableStart> named;
  std::string_view above;
  for (std::size_t number = 1; !window.empty() && number <= kMostLeadingLines; ++number) {
    const auto placed = [&](TableStart start) {
      start.above = above;
      start.body = {start.header.empty() ? window.begin() : start.body.begin(), end};
      start.line = number + !start.header.empty() + std::ranges::count(start.header, '\n');
      return start;
    };
    if (const std::optional<TableStart> rows = rows_at(window, false)) {
      if (headed) return headed;
      if (above == kPointsFollow) named.reset();
      // Some points of a survey have a number for a name.
      if (named && named->columns == rows->columns) return named;
      TableStart start = placed(*rows);
      start.title_looks_like_points = named.has_value();
      return start;
    }
    if (const std::optional<TableStart> rows = rows_at(window, true); rows && !named) named = placed(*rows);
    // Of a title and a header that both name the axes, the later one counts.
    const bool within_header = headed && window.begin() < headed->body.begin();
    if (const std::optional<TableStart> header = header_at(window); header && !within_header) headed = placed(*header);
    const std::string_view line = take_line(window);
    if (!is_blank_line(line)) above = line;
  }
  return headed ? headed : named;
}

bool has_row_names(const TableStart& start) {
  const Headings headings = headings_in(start.header, start.separator);
  std::string_view rest = start.body;
  skip_blank_lines(rest);
  const Cells first = take_cells(rest, start.separator);
  if (first.size() != headings.size() + 1 || first[0].find_first_of("#/") == 0) return false;
  // The header may instead lack its last name, so the first cell must be one that its first name cannot be meant for.
  const auto is_quoted = [](std::string_view cell) { return cell.starts_with('"'); };
  if (is_quoted(first[0]) && is_number(first[0]) && !std::ranges::all_of(first, is_quoted)) return true;
  if (std::ranges::min(axes_in(headings)) > 0) return false;
  skip_blank_lines(rest);
  const Cells second = take_cells(rest, start.separator);
  const bool counts = first[0] == "1" && second.size() > 1 && second[0] == "2" && second[1] != first[1];
  return counts || !number_in_cell(first[0]);
}

bool could_head(const TableStart& start, std::size_t columns) {
  Cells cells;
  split_cells(start.above, start.separator, cells);
  const auto numbers = std::ranges::count_if(cells, is_number);
  // A title may happen to have as many words as the table has columns. Headings have no number, and a row has several.
  const bool title = start.separator == ' ' && (numbers == 1 || (numbers == 0 && columns == 3));
  return !title && headings_in(start.above, start.separator).size() == columns;
}

}  // namespace terracut
