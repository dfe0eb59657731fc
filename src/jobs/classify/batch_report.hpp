#pragma once

#include "batch/batch.hpp"

namespace terracut {

/// A row for each file.
Table tabulate_classes(std::span<const BatchItem> items, bool images);
Summary summarise_classes(std::span<const BatchItem> items, bool images, const Path& out);

}  // namespace terracut
