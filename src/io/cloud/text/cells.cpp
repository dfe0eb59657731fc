#include "cloud/text/cells.hpp"

#include <cmath>
#include <string>

#include "files/text.hpp"

namespace terracut {
namespace {

/// A quote that is not closed within this many lines is a stray one.
constexpr int kMostLinesInCell = 50;

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
bool separates(char letter, char separator) { return separator == ' ' ? is_blank(letter) : letter == separator; }

/// Just past the quote that ends the cell which starts with one, or null. A quote within it is doubled, or follows a
/// backslash as R writes it.
const char* end_of_quoted(const char* first, const char* end, char separator) {
  const char* after_backslash = nullptr;
  for (const char* at = first + 1; at != end; ++at) {
    if (*at != '"') continue;
    const char* next = at + 1;
    if (next != end && *next == '"' && (at[-1] != '\\' || separator != ' ')) {
      ++at;
      continue;
    }
    while (next != end && is_blank(*next) && !separates(*next, separator)) ++next;
    if (next != end && !separates(*next, separator)) continue;
    if (at[-1] != '\\' || separator != ' ') return at + 1;
    if (after_backslash == nullptr) after_backslash = at + 1;
  }
  return after_backslash;
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
  const std::string_view line(text.begin(), end);
  text = {end, text.end()};
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

bool split_cells(std::string_view line, char separator, Cells& cells, std::size_t most) {
  cells.clear();
  bool open = false;
  for (const char* at = line.begin();; ++at) {
    while (at != line.end() && is_blank(*at) && (separator == ' ' || *at != separator)) ++at;
    if (separator == ' ' && at == line.end()) return open;
    const char* first = at;
    if (at != line.end() && *at == '"' && !open) {
      const char* closed = end_of_quoted(at, line.end(), separator);
      open = closed == nullptr;
      if (!open) at = closed;
    }
    while (at != line.end() && !separates(*at, separator)) ++at;
    const char* last = at;
    while (last != first && is_blank(last[-1])) --last;
    cells.emplace_back(first, last);
    if (at == line.end() || cells.size() > most) return open;
  }
}

std::optional<std::string_view> take_rest_of_record(std::string_view line, char separator, std::string_view& rest) {
  Cells cells;
  std::string_view after = rest;
  for (int lines = 1; lines < kMostLinesInCell && !after.empty(); ++lines) {
    const std::string_view next = take_line(after);
    const std::string_view record(line.begin(), next.end());
    if (next.find('"') == std::string_view::npos || split_cells(record, separator, cells)) continue;
    rest = after;
    return record;
  }
  return std::nullopt;
}

std::optional<double> number_in_cell(std::string_view cell) {
  if (const std::optional<double> plain = parse<double>(cell)) return plain;
  if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) cell = cell.substr(1, cell.size() - 2);
  if (cell.empty() || cell == "NA") return NAN;
  if (cell.ends_with(',') || cell.starts_with(',')) return std::nullopt;
  std::string pointed(cell);
  std::ranges::replace(pointed, ',', '.');
  return parse<double>(pointed);
}

std::size_t count_filled(const Cells& cells) {
  return cells.rend() - std::find_if(cells.rbegin(), cells.rend(), [](auto cell) { return !cell.empty(); });
}

}  // namespace terracut
