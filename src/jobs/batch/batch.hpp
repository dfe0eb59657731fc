#pragma once

/// What `classify` and `ground` share: finding files, neighbours, resuming, clusters and the summary.

#include "batch/file_task.hpp"
#include "common/inputs.hpp"
#include "terracut/report/table.hpp"

namespace terracut {

/// How a file stands in a batch.
struct BatchItem {
  Path name;  ///< From the folder that it was found in.
  FileTask task;
  std::optional<Outcome> outcome;
  bool skipped = false;

  bool succeeded() const { return outcome && outcome->failure.empty(); }
  std::string status() const;
  /// Its failure, or its warnings.
  std::string message() const;
};

struct FileBatch {
  std::string command;
  std::vector<Path> inputs;
  Path out;
  /// Which files of a folder to take, and what to call them in an error.
  bool (*is_input)(const Path&);
  std::string kind;
  std::function<FileTask(const Input&)> task_for;

  /// All that a worker needs to make the labeller, and the model that they name, if any. A change of either makes
  /// earlier results stale.
  nlohmann::json settings;
  Path model;
  Labeller labeller;
  Dispatcher dispatch;
  /// How far neighbours give context. 0 takes each file alone.
  double reach_m = 0;
  std::optional<Units> units;

  /// For out/summary.csv, which is also written if the batch is stopped.
  std::function<Table(std::span<const BatchItem>)> tabulate;
};

/// Does the files that an earlier call has not finished.
std::vector<BatchItem> run_batch(const FileBatch& batch, const Progress& progress);

/// Adds the failures, how many files were skipped, and where summary.csv is.
void conclude(std::span<const BatchItem> items, const Path& out, Summary& summary);

}  // namespace terracut
