#include "cloud/cloud_parts.hpp"

#include <algorithm>

#include "cloud/field_names.hpp"

namespace terracut {
namespace {

bool is_colour(std::string_view name) { return name == "red" || name == "green" || name == "blue"; }

std::vector<std::string> axis_fields(const PointTable& table) {
  std::vector<std::string> fields;
  for (const char* axis : {"x", "y", "z"}) {
    fields.push_back(find_field(table, axis));
    if (fields.back().empty()) throw InputError("the points have no {} coordinate", axis);
  }
  return fields;
}

/// Files hold colour from 0 to 1, to 255 or to 65535, whatever its type, so only its values can tell.
double colour_gain(const PointTable& table) {
  std::vector<std::string> fields;
  for (const char* name : {"red", "green", "blue"}) fields.push_back(find_attribute_field(table, name));
  std::erase(fields, "");
  double brightest = 0;
  table.read(fields, [&](const Batch& batch) {
    for (const std::vector<double>& column : batch.columns) {
      for (const double value : column) brightest = std::max(brightest, value);
    }
    return brightest <= 255;
  });
  return brightest <= 1 ? 255 : brightest <= 255 ? 1 : 1 / 257.0;
}

Attribute attribute_of(const std::string& name, const std::vector<double>& values, double gain) {
  // Scanners that record one return often write 0 for its number and their count.
  const double lowest = name == "return_number" || name == "number_of_returns" ? 1 : -1e30;
  Attribute attribute{name, std::vector<float>(values.size())};
  std::ranges::transform(values, attribute.values.begin(),
                         [&](double value) { return static_cast<float>(std::clamp(value * gain, lowest, 1e30)); });
  return attribute;
}

}  // namespace

Code code_of(double value, std::string_view field) {
  if (!(value >= 0)) return kNoCode;
  if (value > std::numeric_limits<Code>::max() || value != static_cast<Code>(value)) {
    throw InputError("the field '{}' holds {}, which is no class code", field, value);
  }
  return static_cast<Code>(value);
}

void read_parts(const PointTable& table, const CloudQuery& query,
                const std::function<void(const LabelledCloud&)>& visit) {
  std::vector<std::string> fields = axis_fields(table);
  std::vector<std::string> attributes = query.attributes;
  std::erase_if(attributes, [&](const std::string& name) { return find_attribute_field(table, name).empty(); });
  for (const std::string& name : attributes) fields.push_back(find_attribute_field(table, name));
  const double gain = std::ranges::any_of(attributes, is_colour) ? colour_gain(table) : 1;
  std::vector<Code> left_out = table.classes_left_out();
  const bool las = !left_out.empty();
  if (!query.codes_leave_out) left_out.clear();
  if (las) fields.insert(fields.end(), {"classification", "withheld"});
  if (!query.label_field.empty()) fields.push_back(query.label_field);

  table.read(fields, [&](const Batch& batch) {
    LabelledCloud part{{std::vector<Position>(batch.rows)}};
    const auto [across, up] = query.units;
    const std::vector<double>* column = batch.columns.data();
    for (std::size_t row = 0; row < batch.rows; ++row)
      part.cloud.positions[row] = {column[0][row] * across, column[1][row] * across, column[2][row] * up};
    column += 3;
    for (const std::string& name : attributes)
      part.cloud.attributes.push_back(attribute_of(name, *column++, is_colour(name) ? gain : 1));
    for (std::size_t row = 0; las && row < batch.rows; ++row) {
      part.cloud.left_out.push_back(std::ranges::count(left_out, static_cast<Code>(column[0][row])) > 0 ||
                                    column[1][row] != 0);
    }
    for (std::size_t row = 0; !query.label_field.empty() && row < batch.rows; ++row)
      part.codes.push_back(code_of(batch.columns.back()[row], query.label_field));
    visit(part);
    return true;
  });
}

Bounds bounds_of_start(const PointTable& table) {
  // Decompressing them would cost more than all else that opening a file takes.
  if (table.format().starts_with("LAZ")) return table.stated_bounds().value_or(Bounds{});
  Cloud start;
  table.read(axis_fields(table), [&](const Batch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row)
      start.positions.push_back({batch.columns[0][row], batch.columns[1][row], batch.columns[2][row]});
    return false;
  });
  return bounds_of(start);
}

}  // namespace terracut
