#include "outputs/folder_lock.hpp"

#include <sys/file.h>

#include <cstring>
#include <thread>

namespace terracut {

FolderLock::FolderLock(const Path& folder, const Progress& progress) {
  constexpr std::chrono::milliseconds kRetryAfter(50);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw OutputError("cannot write to {}: {}", folder.string(), error.message());
  file_.reset(std::fopen((folder / ".terracut-lock").c_str(), "ae"));
  if (!file_) throw OutputError("cannot write to {}: {}", folder.string(), std::strerror(errno));

  // On a file system with no locks, each output is still checked just before it is replaced.
  for (bool first = true; ::flock(::fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
       first = false) {
    if (first) progress.warn(fmt::format("waiting for another terracut command that writes to {}", folder.string()));
    progress.check();
    std::this_thread::sleep_for(kRetryAfter);
  }
}

}  // namespace terracut
