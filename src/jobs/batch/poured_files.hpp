#pragma once

#include "batch/file_task.hpp"
#include "terracut/cloud/tiles.hpp"
#include "terracut/io/cloud_file.hpp"

namespace terracut {

/// The files of a group as one cloud, with their neighbours as context.
struct PouredFiles {
  struct Member {
    CloudFile file;
    std::size_t first_point = 0;
    Bounds bounds{};  ///< In metres.
    Outcome outcome;  ///< With its count, and the warnings so far.
  };
  std::vector<Member> members;
  TiledCloud cloud;

  /// `query_for` says what to read. `check` sees each member before any point is read, and may throw.
  static PouredFiles of(std::span<const FileTask> group, const TileLayout& layout,
                        const std::function<CloudQuery(const CloudFile&)>& query_for,
                        const std::function<void(const CloudFile&)>& check, const Progress& progress);
};

/// With the file's count and caveats. Call it after the points were read, or it reads them too.
Outcome first_outcome(const CloudFile& file);

}  // namespace terracut
