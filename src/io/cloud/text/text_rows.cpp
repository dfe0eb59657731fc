#include "cloud/text/text_rows.hpp"

#include <fmt/format.h>

#include <array>

#include "files/text.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

std::size_t column_of(const TextRows& rows, const std::string& name) {
  return std::ranges::find(rows.names, name) - rows.names.begin();
}

/// Goes through the rows of a body, passing over the lines that hold no point.
class RowCursor {
 public:
  explicit RowCursor(const TextRows& rows) : rows_(rows), rest_(rows.body), number_(rows.first_line - 1) {}

  bool next() {
    passed_headers.clear();
    while (!rest_.empty()) {
      line = take_line(rest_);
      ++number_;
      const bool open_quote = split(line);
      if (holds_no_point()) continue;
      if (open_quote) take_line_breaks();
      // Between blanks, a missing cell could be any.
      const std::size_t filled = count_filled(cells);
      if (filled > rows_.names.size() || cells.size() < rows_.names.size()) {
        throw InputError("line {} has {} values, where {} are expected: '{}'", number_, filled, rows_.names.size(),
                         line.substr(0, 60));
      }
      return true;
    }
    return false;
  }

  double number_at(std::size_t column) const {
    const std::string_view cell = cells[column];
    const std::optional<double> number = number_in_cell(cell);
    if (!number)
      throw InputError("line {}: its {} is '{}', which is not a number", number_, rows_.names[column],
                       cell.substr(0, 40));
    if (cell.find(rows_.decimal_comma ? '.' : ',') != std::string_view::npos) {
      throw InputError(
          "line {}: '{}' is ambiguous, since the file has numbers with both points and commas: save it with one "
          "decimal mark, and no thousands separator",
          number_, cell);
    }
    return *number;
  }

  std::string_view line;
  Cells cells;
  Cells passed_headers;  ///< Since the row before. Files that were joined have one for each.
  std::optional<std::size_t> stated_count;

 private:
  bool split(std::string_view text) {
    return split_cells(text, rows_.separator, cells, std::max(kMaxFields, rows_.names.size()));
  }

  bool has_coordinates() const {
    const auto has = [&](const char* axis) {
      const std::size_t column = column_of(rows_, axis);
      return column < cells.size() && is_number(cells[column]);
    };
    return std::ranges::all_of(std::array{"x", "y", "z"}, has);
  }

  /// A quoted cell may hold line breaks. But a stray quote in a row that is whole must not swallow the points after it.
  void take_line_breaks() {
    std::string_view after = rest_;
    const std::optional<std::string_view> record = take_rest_of_record(line, rows_.separator, after);
    if (!record) return;
    const bool whole = cells.size() >= rows_.names.size() && has_coordinates();
    bool stray = false;
    std::size_t lines = 0;
    for (std::string_view more(rest_.begin(), after.begin()); !more.empty(); ++lines) {
      split(take_line(more));
      stray |= whole && has_coordinates();
    }
    if (!stray) {
      line = *record;
      rest_ = after;
      number_ += lines;
    }
    split(line);
  }

  /// A point's name, or a spreadsheet's error, may start as a comment does. The number of cells must play no part in
  /// telling them apart, since a result has more columns.
  bool is_comment() const {
    const std::string_view first = cells[0];
    if (!first.starts_with('#') && !first.starts_with("//")) return false;
    const bool error = first[0] == '#' && first.find_first_of("!?/#", 1) != std::string_view::npos;
    const auto fits_a_row = [&](const char* axis) {
      const std::size_t column = column_of(rows_, axis);
      if (column >= std::min(cells.size(), rows_.names.size())) return false;
      return column == 0 ? error : is_number(cells[column]);
    };
    return first.size() == 1 || !std::ranges::all_of(std::array{"x", "y", "z"}, fits_a_row);
  }

  bool holds_no_point() {
    if (std::ranges::all_of(cells, &std::string_view::empty)) return true;
    if (line == "\x1A") return true;
    if (const std::string_view bare = without_byte_order_mark(line); !bare.empty() && bare == rows_.repeated_header) {
      passed_headers.push_back(bare);
      return true;
    }
    if (is_comment()) return true;
    const std::optional<std::size_t> count =
        rows_.has_count_lines && cells.size() == 1 ? parse<std::size_t>(cells[0]) : std::nullopt;
    if (count) stated_count = stated_count.value_or(0) + *count;
    return count.has_value();
  }

  const TextRows& rows_;
  std::string_view rest_;
  std::size_t number_;
};

void append_number(const TextRows& rows, double value, std::string& out) {
  if (value == std::floor(value)) {
    out += fmt::format_int(static_cast<std::int64_t>(value)).c_str();
    return;
  }
  std::string text = fmt::format("{:.4f}", value);
  if (rows.decimal_comma) std::ranges::replace(text, '.', ',');
  out += rows.decimal_comma && rows.separator == ',' ? fmt::format("\"{}\"", text) : text;
}

}  // namespace

std::size_t TextRows::count() const {
  RowCursor cursor(*this);
  std::size_t rows = 0;
  while (cursor.next()) ++rows;
  if (cursor.stated_count.value_or(rows) != rows) {
    throw InputError("the file is cut short or damaged: it claims {} points, and holds {}", cursor.stated_count.value(),
                     rows);
  }
  return rows;
}

void TextRows::read(std::span<const std::string> fields, const BatchVisitor& visit) const {
  std::vector<std::size_t> columns;
  for (const std::string& field : fields) {
    columns.push_back(column_of(*this, field));
    require(columns.back() < names.size(), "there is no field '{}'", field);
  }
  RowCursor cursor(*this);
  for (std::size_t first = 0;; first += kBatchRows) {
    Batch batch{first, 0, std::vector<std::vector<double>>(columns.size())};
    for (; batch.rows < kBatchRows && cursor.next(); ++batch.rows) {
      for (std::size_t at = 0; at < columns.size(); ++at) batch.columns[at].push_back(cursor.number_at(columns[at]));
    }
    if (batch.rows == 0 || !visit(batch)) return;
  }
}

std::string TextRows::header_with(std::span<const FieldUpdate> updates) const {
  if (repeated_header.empty()) return {};
  Cells cells;
  split_cells(repeated_header, separator, cells);
  const std::string_view last = cells[count_filled(cells) - 1];
  const bool quoted = last.size() > 1 && last.front() == last.back() && (last[0] == '"' || last[0] == '\'');
  std::string added;
  for (const FieldUpdate& update : updates) {
    if (column_of(*this, update.name) == names.size())
      added += fmt::format("{0}{1}{2}{1}", separator, last.substr(0, quoted ? 1 : 0), update.name);
  }
  return std::string(repeated_header).insert(last.end() - repeated_header.begin(), added);
}

void TextRows::write(std::ostream& out, std::span<const FieldUpdate> updates) const {
  std::vector<std::size_t> columns;
  for (const FieldUpdate& update : updates) columns.push_back(column_of(*this, update.name));
  std::string copy;
  const char* copied = body.begin();
  const auto copy_until = [&](const char* end) { copy.append(std::exchange(copied, end), end); };
  // Each is a column and its value. Those past the last are added at the end.
  std::vector<std::pair<std::size_t, double>> changes(updates.size());
  const std::span<const Gap> gaps_to_fill =
      std::ranges::count(columns, names.size()) > 0 ? gaps : std::span<const Gap>();
  RowCursor cursor(*this);
  const auto next_row = [&] {
    const bool found = cursor.next();
    for (const std::string_view header : cursor.passed_headers) {
      copy_until(header.begin());
      copy += header_with(updates);
      copied = header.end();
    }
    return found;
  };
  for (std::size_t row = 0; out && next_row(); ++row) {
    for (std::size_t at = 0; at < updates.size(); ++at) {
      const bool fresh = columns[at] == names.size();
      changes[at] = {columns[at] + (fresh ? at : 0),
                     updates[at].value(row, fresh ? NAN : cursor.number_at(columns[at]))};
    }
    std::ranges::sort(changes, {}, &std::pair<std::size_t, double>::first);
    auto gap = gaps_to_fill.begin();
    for (const auto& [column, value] : changes) {
      for (; gap != gaps_to_fill.end() && gap->after < column; ++gap) {
        copy_until(std::max(copied, cursor.cells[gap->after].end()));
        for (std::size_t zero = 0; zero < gap->columns; ++zero) copy += {separator, '0'};
      }
      if (column >= names.size()) {
        copy_until(std::max(copied, cursor.cells[names.size() - 1].end()));
        copy += separator;
        append_number(*this, std::isnan(value) ? 0 : value, copy);
      } else if (!std::isnan(value)) {
        copy_until(cursor.cells[column].begin());
        append_number(*this, value, copy);
        copied = cursor.cells[column].end();
      }
    }
    if (row % kBatchRows == 0) out << std::exchange(copy, {});
  }
  out << copy << std::string_view(copied, body.end());
}

}  // namespace terracut
