#include "cloud/text/column_order.hpp"
#include "cloud/text/headings.hpp"
#include "files/text.hpp"
#include "terracut/io/files.hpp"

namespace terracut {
namespace {

/// PTS has x, y, z, intensity, red, green and blue, and may leave out intensity, colour or both.
constexpr std::size_t kPtsColumns = 7;

class TextCloud : public PointTable {
 public:
  TextCloud(std::string_view bytes, bool counted) : bytes_(bytes) {
    if (bytes.substr(0, 4096).find('\0') != std::string_view::npos)
      throw InputError("a text cloud must be UTF-8, not UTF-16 or binary");
    const std::optional<TableStart> start = find_table_start(bytes);
    if (!start) {
      throw InputError(
          "it has no header that names x, y and z, and no row that starts with three numbers, in its first {} lines",
          kMostLeadingLines);
    }
    start_ = *start;
    rows_ = {.body = start_.body,
             .first_line = start_.line,
             .separator = start_.separator,
             .repeated_header = start_.header,
             .has_count_lines = counted};
    is_pts_ = counted && start_.header.empty() && !start_.named_points;
    start_.header.empty() ? name_by_place() : name_by_header();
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

  std::vector<std::string> doubts() const override {
    if (start_.named_points)
      return {"it has no header, so the three numbers after each point's name are taken as x (east), y (north) and z"};
    if (!start_.header.empty() || !seems_shifted(rows_)) return {};
    return {
        "its first three columns are taken as x, y and z, but the first looks like a time or a number: if it is, add a "
        "header that names the columns, such as 'time x y z'"};
  }

  std::vector<std::string> caveats() const override {
    if (!is_pts_ || rows_.names.size() > kPtsColumns) return {};
    return {
        "PTS has no column for labels, so they follow its seven (x y z intensity r g b, with 0 for those it lacks). "
        "Some programs, such as PDAL, refuse an eighth: convert the input to LAS or PLY for them"};
  }

  std::vector<Field> fields() const override {
    std::vector<Field> fields;
    fields.reserve(rows_.names.size());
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
    const auto is_new = [&](const FieldUpdate& update) { return std::ranges::count(rows_.names, update.name) == 0; };
    const char* line_end = bytes_.substr(0, kMaxHeaderBytes).contains("\r\n") ? "\r\n" : "\n";
    // A comment keeps a title from being taken for the first rows, or for the headings, of the wider table.
    if (start_.title_looks_like_points && !is_pts_) {
      out << kPointsFollow << line_end;
    } else if (start_.header.empty() && !is_pts_ &&
               could_head(start_, start_.columns + std::ranges::count_if(updates, is_new))) {
      out << '#' << line_end;
    }
    rows_.write(out, updates);
  }

  std::string name_once_added(const std::string& name) const override {
    if (!start_.header.empty()) return name;
    std::size_t columns = rows_.names.size();
    for (const TextRows::Gap& gap : rows_.gaps) columns += gap.columns;
    return fmt::format("column{}", columns + 1);
  }

 private:
  void name_by_header() {
    Headings headings = headings_in(start_.header, rows_.separator);
    if (has_row_names(start_)) headings.insert(headings.begin(), {"row_name"});
    for (const Heading& heading : headings) rows_.names.push_back(heading.name);
    const AxisColumns axes = axes_in(headings);
    check_axes_are_clear(headings, axes);
    const Heading across = headings[axes[0]].with_unit_apart();
    crs_.geographic = lower_case(across.name).starts_with("lon") || across.unit.starts_with("deg");
    crs_.horizontal_m = metres_in(across.unit);
    crs_.vertical_m = metres_in(headings[axes[2]].with_unit_apart().unit);
    take_units_row(axes);
    for (int axis = 0; axis < 3; ++axis) rows_.names[axes[axis]] = "xyz"[axis];
  }

  /// A second row of the header may hold each column's unit.
  void take_units_row(const AxisColumns& axes) {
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

  void name_by_place() {
    check_column_order(start_);
    rows_.names = {"x", "y", "z"};
    if (start_.named_points) rows_.names.insert(rows_.names.begin(), "name");
    if (is_pts_) name_pts_columns();
    while (rows_.names.size() < start_.columns) rows_.names.push_back(fmt::format("column{}", rows_.names.size() + 1));
  }

  void name_pts_columns() {
    const bool has_intensity = start_.columns != 3 && start_.columns != 6;
    if (has_intensity) {
      rows_.names.emplace_back("intensity");
    } else {
      rows_.gaps.push_back({2, 1});
    }
    if (start_.columns >= 6) {
      rows_.names.insert(rows_.names.end(), {"red", "green", "blue"});
    } else {
      rows_.gaps.push_back({rows_.names.size() - 1, 3});
    }
    if (parse<std::size_t>(start_.above)) {
      rows_.body = {start_.above.begin(), rows_.body.end()};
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
  TableStart start_;
  bool is_pts_ = false;
  TextRows rows_;
  Crs crs_;
  std::size_t size_ = 0;
};

}  // namespace

bool starts_like_text_cloud(std::string_view start) {
  const std::optional<TableStart> table = find_table_start(start);
  // Names and numbers under other headings are an index or a report.
  return table && !(table->named_points && headings_in(table->above, table->separator).size() > 3);
}

std::unique_ptr<PointTable> parse_text_cloud(std::string_view bytes, bool counted) {
  return std::make_unique<TextCloud>(bytes, counted);
}

}  // namespace terracut
