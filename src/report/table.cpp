#include "terracut/report/table.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace terracut {

std::string as_text(const Table& table) {
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const auto& row : table) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text +=
          column == 0 ? fmt::format("{:<{}}", row[0], widths[0]) : fmt::format("  {:>{}}", row[column], widths[column]);
    }
    text += '\n';
  }
  return text;
}

std::string as_csv(const Table& table) {
  std::string text;
  for (const auto& row : table) {
    for (const std::string& cell : row) {
      const bool formula = cell.find_first_of("=+-@\t\r") == cell.find_first_not_of(' ') && !cell.empty();
      const bool quoted = formula || cell.find_first_of(",;\"\t\r\n") != std::string::npos;
      text += formula ? "\"'" : quoted ? "\"" : "";
      for (const char letter : cell) text.append(letter == '"' ? 2 : 1, letter);
      text += quoted ? "\"" : "";
      text += &cell == &row.back() ? '\n' : ',';
    }
  }
  return text;
}

}  // namespace terracut
