#pragma once

#include "terracut/base/progress.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

/// Makes commands that write to one folder take turns. The system releases it when a command is killed.
class FolderLock {
 public:
  /// Makes the folder, and waits for its turn. Throws OutputError, or Cancelled.
  FolderLock(const Path& folder, const Progress& progress);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace terracut
