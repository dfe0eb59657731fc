#pragma once

#include <mutex>

#include "classify/file_task.hpp"

namespace terracut {

/// What `classify` has written in a folder, and from what. It lets a batch resume, and tells our outputs from a user's
/// own files and corrections. It is one line of JSON for each event, so a kill costs at most the last.
class Journal {
 public:
  explicit Journal(const ClassifyOptions& options);

  /// Whether `classify` has written in that folder.
  static bool is_in(const Path& folder);

  /// Sums up all that the task's result depends on. Take it before the work, in case a file changes meanwhile.
  std::size_t signature_of(const FileTask& task) const;
  /// The outcome of the same work, if its outputs are still there.
  std::optional<Outcome> finished(const FileTask& task, std::size_t signature) const;
  /// Throws OutputError if doing the task would replace anything but its own earlier result, as that was written.
  void check_replaceable(const FileTask& task) const;

  /// Any thread may call these. They throw OutputError.
  void begin(const FileTask& task);
  void finish(const FileTask& task, std::size_t signature, const Outcome& outcome);

 private:
  nlohmann::json key_of(const Path& output) const;
  nlohmann::json entry_for(const Path& output, const FileTask& task) const;
  const nlohmann::json* find(const Path& output) const;
  void append(const std::string& lines);

  Path folder_;
  std::string settings_;
  std::map<std::string, nlohmann::json> entries_;
  std::mutex mutex_;
};

}  // namespace terracut
