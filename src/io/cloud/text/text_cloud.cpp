#include <array>

#include "cloud/text/text_rows.hpp"
#include "files/text.hpp"
#include "terracut/io/files.hpp"

namespace terracut {
namespace {

using Cells = std::vector<std::string_view>;

/// Commas come last, since they may be decimal marks.
constexpr std::string_view kSeparators = ";\t| ,";
/// Titles, comments and blank lines may take this many lines before the table.
constexpr std::size_t kMostLeadingLines = 1000;

struct Heading {
  std::string name;
  std::string unit;  ///< As in "Z (ft)".

  static Heading of(std::string_view cell) {
    const std::size_t bracket = std::min(cell.find_first_of("(["), cell.size());
    std::string_view name = cell.substr(0, bracket);
    name.remove_prefix(std::min(name.find_first_not_of("/#\"' "), name.size()));
    std::string_view unit = cell.substr(bracket);
    return {std::string(name.substr(0, name.find_last_not_of("\"' ") + 1)), lower_case(take_word(unit, "([])\""))};
  }

  /// For a name such as "z_ft".
  Heading with_unit_apart() const {
    const std::size_t gap = name.find_last_of("_ ");
    const std::string last = gap == std::string::npos ? "" : lower_case(name.substr(gap + 1));
    return metres_in(last) || last.starts_with("deg") ? Heading{name.substr(0, gap), last} : *this;
  }
};
using Headings = std::vector<Heading>;

/// The column of each axis, or the number of columns.
std::array<std::size_t, 3> axes_in(const Headings& headings) {
  constexpr std::array<std::string_view, 3> kNames = {
      "x easting east e longitude lon long points:0 points_0 points_m_xyz:0",
      "y northing north n latitude lat points:1 points_1 points_m_xyz:1",
      "z elevation elev height altitude alt h points:2 points_2 points_m_xyz:2"};
  static const std::array kChoices = {split(kNames[0]), split(kNames[1]), split(kNames[2])};
  std::vector<std::string> names;
  names.reserve(headings.size());
  for (const Heading& heading : headings) names.push_back(lower_case(heading.with_unit_apart().name));
  std::array<std::size_t, 3> columns{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto best = std::ranges::find_first_of(kChoices[axis], names);
    columns[axis] = best == kChoices[axis].end() ? names.size() : std::ranges::find(names, *best) - names.begin();
  }
  return columns;
}

Headings headings_in(std::string_view line, char separator) {
  Cells cells;
  split_cells(line, separator, cells);
  Headings headings;
  for (const std::string_view cell : cells) {
    const Heading heading = Heading::of(cell);
    // Between blanks, a comment mark or a unit is a cell of its own, and no column.
    if (separator != ' ' || !heading.name.empty()) {
      headings.push_back(heading);
    } else if (!headings.empty()) {
      headings.back().unit = heading.unit;
    }
  }
  while (!headings.empty() && headings.back().name.empty()) headings.pop_back();
  return headings;
}

bool names_axes(const Headings& headings) { return std::ranges::max(axes_in(headings)) < headings.size(); }

/// How many cells a line has if its first three are numbers, and otherwise 0.
std::size_t numbers_in(std::string_view line, char separator) {
  Cells cells;
  split_cells(line, separator, cells);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  const auto is_number = [](std::string_view cell) { return !cell.empty() && number_in_cell(cell); };
  return cells.size() >= 3 && std::all_of(cells.begin(), cells.begin() + 3, is_number) ? cells.size() : 0;
}

/// Where the table starts, and how its cells are separated.
struct Start {
  std::string_view header;  ///< Empty if there is none.
  std::string_view above;   ///< The last line before the rows that is not blank.
  std::string_view body;
  std::size_t line = 1;
  char separator = ' ';
  std::size_t columns = 0;  ///< Without a header.
};

std::optional<Start> find_start(std::string_view text) {
  text = without_byte_order_mark(text);
  const char* limit = text.begin() + std::min(text.size(), kMaxHeaderBytes);
  std::optional<Start> headed;
  std::string_view above;
  for (std::size_t number = 1; text.begin() < limit && number <= kMostLeadingLines; ++number) {
    std::string_view window(text.begin(), limit);
    const std::string_view line = take_line(window);
    const std::string_view rest(window.begin(), text.end());
    for (const char separator : kSeparators) {
      if (const std::size_t columns = numbers_in(line, separator); columns > 0) {
        return headed ? headed : Start{{}, above, text, number, separator, columns};
      }
    }
    // Of a title and a header that both name the axes, the later one counts.
    for (const char separator : std::string_view(";\t|, ")) {
      if (!names_axes(headings_in(line, separator))) continue;
      headed = {line, above, rest, number + 1, separator};
      break;
    }
    if (line.find_first_not_of(" \t,;") != std::string_view::npos) above = line;
    text = rest;
  }
  return headed;
}

/// Throws if there are signs that the first three columns of a table with no header are not x, y and z.
void check_places(const Start& start) {
  Cells cells;
  split_cells(start.above, start.separator, cells);
  const auto numbers =
      std::ranges::count_if(cells, [](std::string_view cell) { return !cell.empty() && number_in_cell(cell); });
  // A title may happen to have as many words as the table has columns. Headings have no number, and a row has several.
  const bool title = start.separator == ' ' && (numbers == 1 || (numbers == 0 && start.columns == 3));
  if (!title && headings_in(start.above, start.separator).size() == start.columns) {
    throw InputError(
        "the line '{}' is no row of numbers, and does not say which columns are x, y and z: give them those names",
        start.above.substr(0, 80));
  }
  std::vector<std::array<double, 3>> rows;
  for (std::string_view rest = start.body; !rest.empty() && rows.size() < 4;) {
    const std::string_view line = take_line(rest);
    if (numbers_in(line, start.separator) == 0) break;
    split_cells(line, start.separator, cells);
    rows.push_back({*number_in_cell(cells[0]), *number_in_cell(cells[1]), *number_in_cell(cells[2])});
  }
  bool numbered = start.columns > 3 && rows.size() >= 2;
  for (std::size_t row = 1; row < rows.size(); ++row)
    numbered &= rows[row][0] == rows[0][0] + static_cast<double>(row) && rows[row][1] != rows[0][1] &&
                rows[0][0] == std::floor(rows[0][0]);
  const bool column_numbers =
      start.body.starts_with("0,1,2") && rows.size() >= 2 && rows[0][2] == 2 && rows[1][0] != std::floor(rows[1][0]);
  if (numbered || column_numbers) {
    throw InputError("its first {} seems to number the {}: give it a header that names x, y and z",
                     numbered ? "column" : "row", numbered ? "points" : "columns");
  }
}

class TextCloud : public PointTable {
 public:
  TextCloud(std::string_view bytes, bool counted) : bytes_(bytes) {
    if (bytes.substr(0, 4096).find('\0') != std::string_view::npos)
      throw InputError("a text cloud must be UTF-8, not UTF-16 or binary");
    const std::optional<Start> start = find_start(bytes);
    if (!start) {
      throw InputError(
          "it has no header that names x, y and z, and no row that starts with three numbers, in its first {} lines",
          kMostLeadingLines);
    }
    rows_ = {.body = start->body,
             .first_line = start->line,
             .separator = start->separator,
             .repeated_header = start->header,
             .has_count_lines = counted};
    start->header.empty() ? name_by_place(*start, counted) : name_by_header(start->header);
    if (rows_.names.size() > kMaxFields) throw InputError("it has over {} columns", kMaxFields);
    // CloudCompare can put the count under the header.
    std::string_view body = rows_.body;
    rows_.has_count_lines |= parse<std::size_t>(take_line(body)).has_value();
    rows_.decimal_comma = has_decimal_commas();
    size_ = rows_.count();
  }

  std::size_t size() const override { return size_; }
  std::string format() const override { return "text"; }
  Crs crs() const override { return crs_; }

  std::vector<Field> fields() const override {
    std::vector<Field> fields;
    for (const std::string& name : rows_.names) fields.push_back({name, whole_limit(ValueType::kDouble), true});
    return fields;
  }

  void read(std::span<const std::string> fields, const BatchVisitor& visit) const override {
    rows_.read(fields, visit);
  }

  void write(std::ostream& out, std::span<const FieldUpdate> updates) const override {
    const std::string_view header = rows_.repeated_header.empty() ? rows_.body.substr(0, 0) : rows_.repeated_header;
    out << std::string_view(bytes_.begin(), header.begin()) << rows_.header_with(updates)
        << std::string_view(header.end(), rows_.body.begin());
    rows_.write(out, updates);
  }

  std::string name_once_added(const std::string& name) const override {
    return rows_.repeated_header.empty() ? fmt::format("column{}", rows_.names.size() + 1) : name;
  }

 private:
  void name_by_header(std::string_view header) {
    const Headings headings = headings_in(header, rows_.separator);
    for (const Heading& heading : headings) rows_.names.push_back(heading.name);
    const std::array<std::size_t, 3> axes = axes_in(headings);
    const Heading across = headings[axes[0]].with_unit_apart();
    crs_.geographic = lower_case(across.name).starts_with("lon") || across.unit.starts_with("deg");
    crs_.horizontal_m = metres_in(across.unit);
    crs_.vertical_m = metres_in(headings[axes[2]].with_unit_apart().unit);
    take_units_row(axes);
    for (int axis = 0; axis < 3; ++axis) {
      rows_.names[axes[axis]] = "xyz"[axis];
      const auto same = [&](const Heading& heading) {
        return lower_case(heading.name) == lower_case(headings[axes[axis]].name);
      };
      if (std::ranges::count_if(headings, same) > 1)
        throw InputError("two columns are called {}", headings[axes[axis]].name);
    }
  }

  /// A second row of the header may hold each column's unit.
  void take_units_row(const std::array<std::size_t, 3>& axes) {
    std::string_view rest = rows_.body;
    Cells cells;
    split_cells(take_line(rest), rows_.separator, cells);
    if (cells.size() <= std::ranges::max(axes) ||
        std::ranges::any_of(axes, [&](std::size_t axis) { return number_in_cell(cells[axis]).has_value(); }))
      return;
    const auto metres = [&](int axis) {
      return metres_in(Heading::of(cells[axes[axis]]).name + Heading::of(cells[axes[axis]]).unit);
    };
    if (!metres(0) || !metres(2)) return;
    crs_.horizontal_m = metres(0);
    crs_.vertical_m = metres(2);
    rows_.body = rest;
    ++rows_.first_line;
  }

  void name_by_place(const Start& start, bool counted) {
    check_places(start);
    rows_.names = {"x", "y", "z"};
    if (counted && (start.columns == 4 || start.columns >= 7)) rows_.names.emplace_back("intensity");
    if (counted && start.columns >= 6) rows_.names.insert(rows_.names.end(), {"red", "green", "blue"});
    while (rows_.names.size() < start.columns) rows_.names.push_back(fmt::format("column{}", rows_.names.size() + 1));
    if (counted && parse<std::size_t>(start.above)) {
      rows_.body = {start.above.begin(), rows_.body.end()};
      --rows_.first_line;
    }
  }

  /// By the first number that has a mark.
  bool has_decimal_commas() const {
    Cells cells;
    for (std::string_view rest = rows_.body; !rest.empty();) {
      split_cells(take_line(rest), rows_.separator, cells);
      for (std::size_t column = 0; column < std::min(cells.size(), rows_.names.size()); ++column) {
        const std::size_t mark = cells[column].find_first_of(".,");
        if (mark != std::string_view::npos && number_in_cell(cells[column])) return cells[column][mark] == ',';
      }
    }
    return false;
  }

  std::string_view bytes_;
  TextRows rows_;
  Crs crs_;
  std::size_t size_ = 0;
};

}  // namespace

bool starts_like_text_cloud(std::string_view start) { return find_start(start).has_value(); }

std::unique_ptr<PointTable> parse_text_cloud(std::string_view bytes, bool counted) {
  return std::make_unique<TextCloud>(bytes, counted);
}

}  // namespace terracut
