#include "cloud/field_names.hpp"

#include <map>

#include "files/text.hpp"
#include "terracut/io/files.hpp"

namespace terracut {
namespace {

constexpr std::string_view kLabelNames = "label classification class labels";
constexpr std::string_view kOtherMeasurements =
    "x y z rgb rgba gpstime scanangle scananglerank scandirectionflag edgeofflightline scannerchannel "
    "classificationflags synthetic keypoint withheld overlap";

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name);
  if (plain.starts_with("scalar_")) plain.erase(0, 7);
  std::erase_if(plain, [](char letter) { return letter == '_' || letter == ' '; });
  return plain;
}

bool is_among(std::string_view name, std::string_view names) {
  return std::ranges::count(split(names), plain_name(name)) > 0;
}

std::string names_of_attribute(std::string_view attribute) {
  static const std::map<std::string_view, std::string_view> kOthers = {{"red", "r diffusered"},
                                                                       {"green", "g diffusegreen"},
                                                                       {"blue", "b diffuseblue"},
                                                                       {"near_infrared", "nir infrared"}};
  return fmt::format("{} {}", plain_name(attribute), kOthers.contains(attribute) ? kOthers.at(attribute) : "");
}

std::string find_first(const PointTable& table, std::string_view names) {
  for (const std::string_view name : split(names)) {
    if (std::string field = find_field(table, name); !field.empty()) return field;
  }
  return {};
}

}  // namespace

std::string find_field(const PointTable& table, std::string_view name) {
  const std::vector<PointTable::Field> fields = table.fields();
  auto found = std::ranges::find(fields, name, &PointTable::Field::name);
  if (found == fields.end()) {
    found = std::ranges::find_if(fields, [&](const auto& field) { return plain_name(field.name) == plain_name(name); });
  }
  return found == fields.end() ? "" : found->name;
}

std::string find_attribute_field(const PointTable& table, std::string_view attribute) {
  const std::string field = find_field(table, attribute);
  return field.empty() ? find_first(table, names_of_attribute(attribute)) : field;
}

std::string find_label_field(const PointTable& table, std::string_view wanted) {
  const std::string field = find_field(table, wanted);
  return field.empty() && (wanted.empty() || is_among(wanted, kLabelNames)) ? find_first(table, kLabelNames) : field;
}

bool is_measurement(std::string_view name) {
  return is_among(name, kOtherMeasurements) || std::ranges::any_of(kAttributeNames, [&](std::string_view attribute) {
           return is_among(name, names_of_attribute(attribute));
         });
}

}  // namespace terracut
