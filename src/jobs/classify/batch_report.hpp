#pragma once

#include "classify/file_task.hpp"

namespace terracut {

/// How a file stands in a call of `classify`.
struct BatchItem {
  Path name;  ///< From the folder that it was found in.
  std::size_t signature = 0;
  std::optional<Outcome> outcome;
  bool skipped = false;
};

/// A row for each file.
std::string summary_csv(std::span<const BatchItem> items, bool images);
Summary summarise(std::span<const BatchItem> items, std::span<const FileTask> tasks, bool images, const Path& out);

}  // namespace terracut
