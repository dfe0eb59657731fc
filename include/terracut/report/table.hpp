#pragma once

#include <string>
#include <vector>

namespace terracut {

/// The first row is the header.
using Table = std::vector<std::vector<std::string>>;

/// In columns, with the first aligned left and the others right.
std::string as_text(const Table& table);
/// A spreadsheet takes no cell for a formula.
std::string as_csv(const Table& table);

}  // namespace terracut
