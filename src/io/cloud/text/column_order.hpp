#pragma once

/// Signs that a table with no header does not start with x, y and z.

#include "cloud/text/table_start.hpp"

namespace terracut {

/// Throws InputError for those that its first lines give, which leave no doubt.
void check_column_order(const TableStart& start);

/// Whether the first four columns look more like a time or a number and then x, y and z. This may read all rows.
bool seems_shifted(const TextRows& rows);

}  // namespace terracut
