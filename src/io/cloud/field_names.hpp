#pragma once

/// What the names of a cloud's fields mean. Letter case, separators and CloudCompare's prefix make no difference.

#include "cloud/point_table.hpp"

namespace terracut {

/// These give the table's own spelling, or nothing.
std::string find_field(const PointTable& table, std::string_view name);
std::string find_attribute_field(const PointTable& table, std::string_view attribute);
std::string find_label_field(const PointTable& table, std::string_view wanted);

/// Whether a field of that name holds something that a scanner gave, which labels must not replace.
bool is_measurement(std::string_view name);

}  // namespace terracut
