#pragma once

#include "cloud/point_table.hpp"
#include "terracut/io/cloud_file.hpp"

namespace terracut {

/// Reads a table's rows as points, with what its formats and their writers leave to convention made plain.
void read_parts(const PointTable& table, const CloudQuery& query,
                const std::function<void(const LabelledCloud&)>& visit);

/// Throws InputError for a value that is no class code.
Code code_of(double value, std::string_view field);

/// Of the first points, or of all where a header states that.
Bounds bounds_of_start(const PointTable& table);

}  // namespace terracut
