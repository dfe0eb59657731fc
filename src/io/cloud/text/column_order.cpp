#include "cloud/text/column_order.hpp"

#include <algorithm>
#include <array>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

constexpr std::size_t kFirstRows = 4;
/// Fewer rows show no pattern.
constexpr std::size_t kFewestRows = 20;
/// A time or a number falls in no more than this share of rows: where one flight line or scan ends.
constexpr double kMostFalls = 0.05;
/// No mountain is this high, even in feet, but most northings are.
constexpr double kHighestHeight = 50'000;
/// A survey is seldom this many times longer than wide.
constexpr double kMostSlender = 20;

bool is_whole(double value) { return value == std::floor(value); }

/// The first four cells of the first rows.
std::vector<std::array<double, 4>> first_rows(const TableStart& start) {
  std::vector<std::array<double, 4>> rows;
  Cells cells;
  for (std::string_view rest = start.body; !rest.empty() && rows.size() < kFirstRows;) {
    split_cells(take_line(rest), start.separator, cells);
    cells.resize(4);
    if (!std::all_of(cells.begin(), cells.begin() + 3, is_number)) break;
    std::ranges::transform(cells, rows.emplace_back().begin(),
                           [](std::string_view cell) { return is_number(cell) ? *number_in_cell(cell) : 0; });
  }
  return rows;
}

struct Column {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  double last = -HUGE_VAL;
  std::size_t falls = 0;
  bool whole = true;

  void add(double value) {
    if (!std::isfinite(value)) return;
    least = std::min(least, value);
    most = std::max(most, value);
    falls += value < std::exchange(last, value);
    whole &= is_whole(value);
  }
  double extent() const { return most - least; }
  bool could_be_height() const { return std::min(std::abs(least), std::abs(most)) < kHighestHeight; }
};

}  // namespace

void check_column_order(const TableStart& start) {
  if (could_head(start, start.columns)) {
    throw InputError(
        "the line '{}' is no row of numbers, and does not say which columns are x, y and z: give them those names",
        start.above.substr(0, 80));
  }
  const std::vector<std::array<double, 4>> rows = first_rows(start);
  if (rows.size() < 2) return;
  // Whole numbers in the fourth column are more likely labels, as in a result, than heights.
  bool numbered = is_whole(rows[0][0]) && !std::ranges::all_of(rows, [](const auto& row) { return is_whole(row[3]); });
  for (std::size_t row = 1; row < rows.size(); ++row)
    numbered &= rows[row][0] == rows[0][0] + static_cast<double>(row) && rows[row][1] != rows[0][1];
  const bool column_numbers = start.body.starts_with("0,1,2") && rows[0][2] == 2 && !is_whole(rows[1][0]);
  if (numbered || column_numbers) {
    throw InputError("its first {} seems to number the {}: give it a header that names x, y and z",
                     numbered ? "column" : "row", numbered ? "points" : "columns");
  }
}

bool seems_shifted(const TextRows& rows) {
  if (rows.names.size() < 4) return false;
  std::array<Column, 4> columns;
  const Column& first = columns[0];
  const Column& second = columns[1];
  const Column& third = columns[2];
  const Column& fourth = columns[3];
  std::size_t count = 0;
  const auto rises = [&] { return static_cast<double>(first.falls) <= kMostFalls * static_cast<double>(count); };
  const auto counts = [&] { return first.whole && !second.whole && !third.whole && !fourth.whole; };
  const auto too_high = [&] { return !third.could_be_height() && fourth.could_be_height(); };
  try {
    rows.read(std::span(rows.names).first(4), [&](const Batch& batch) {
      for (std::size_t column = 0; column < columns.size(); ++column) {
        for (const double value : batch.columns[column]) columns[column].add(value);
      }
      count += batch.rows;
      return rises() || counts() || too_high();
    });
  } catch (const InputError&) {
    return false;  // The fourth column holds words.
  }
  if (count < kFewestRows) return false;
  // A cloud that is sorted by x rises too, but has the shape of a landscape.
  const bool misshapen = 2 * third.extent() > second.extent() || first.extent() * kMostSlender < second.extent() ||
                         first.extent() > kMostSlender * second.extent();
  return too_high() || counts() || (rises() && misshapen && !fourth.whole);
}

}  // namespace terracut
