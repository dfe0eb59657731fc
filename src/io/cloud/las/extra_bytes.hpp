#pragma once

/// The fields that follow the standard ones in each LAS point (ASPRS LAS 1.4 R15, table 24).

#include "cloud/las/las_container.hpp"
#include "cloud/records.hpp"

namespace terracut {

/// Those that are single numbers.
std::vector<Slot> extra_slots(const LasContainer& file);

/// Declares a field at the end of every point. Throws InputError if the bytes before it cannot be accounted for.
void add_extra_field(LasContainer& file, const std::string& name, ValueType type);

}  // namespace terracut
