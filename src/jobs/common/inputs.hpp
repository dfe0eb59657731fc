#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>

#include "terracut/base/progress.hpp"
#include "terracut/io/model_file.hpp"

namespace terracut {

/// The one spelling of a file or folder, which need not exist.
Path resolved(const Path& path);

struct Input {
  Path path;
  Path relative;  ///< From the folder that it was found in.
};

/// Files are taken as they are, and folders are searched for those that `wanted` accepts, outside `except`.
/// Throws InputError for a path that does not exist, or a folder with no `kind`.
std::vector<Input> find_inputs(std::span<const Path> paths, bool (*wanted)(const Path&), std::string_view kind,
                               const Path& except = {});

/// Files by their relative path less its extension, which is what pairs labels with images and results with truth.
class ByName {
 public:
  explicit ByName(std::span<const Input> files);
  /// Null if there is none. Throws InputError if there are two.
  const Path* find(const Path& relative) const;

 private:
  std::multimap<Path, Path> files_;
};

/// Collects what went wrong with single frames or files, from any thread.
class Failures {
 public:
  explicit Failures(const Progress& progress) : progress_(progress) {}

  /// Returns false if `work` failed because of its input.
  template <class Work>
  bool attempt(Work work) {
    try {
      work();
      return true;
    } catch (const InputError& error) {
      add(error.what());
      return false;
    }
  }
  void add(const std::string& message);
  std::vector<std::string> messages() const;

 private:
  const Progress& progress_;
  std::mutex mutex_;
  std::set<std::string> messages_;
};

/// Such as "1 frame" or "2 frames".
std::string counted(std::size_t count, std::string_view thing);

}  // namespace terracut
