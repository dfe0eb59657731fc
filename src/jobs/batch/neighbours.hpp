#pragma once

#include "batch/file_task.hpp"

namespace terracut {

/// Where the files of a batch lie, by their headers. Only LAS and LAZ files that state one coordinate system can be
/// neighbours, since sweeps and meshes all overlap at the origin.
class Neighbourhood {
 public:
  /// Gives each task the files within `reach_m` of its own. With a reach of 0, none has any.
  Neighbourhood(std::vector<FileTask>& tasks, double reach_m, const std::optional<Units>& units,
                const Progress& progress);

  /// Splits those tasks into groups whose files adjoin without overlapping. A group is worked on as one cloud, so its
  /// files are not read and judged again as each other's context.
  std::vector<std::vector<std::size_t>> group(std::span<const std::size_t> tasks) const;

 private:
  struct Footprint {
    Bounds bounds{};  ///< In metres.
    std::size_t points = 0;
    std::vector<std::size_t> near;

    bool covers(const Footprint& other) const;
    bool overlaps(const Footprint& other) const;
  };

  std::map<std::string, std::vector<std::size_t>> read_headers(std::span<const FileTask> tasks,
                                                               const std::optional<Units>& stated,
                                                               const Progress& progress);
  void join(std::vector<std::size_t> files, double reach_m, std::vector<FileTask>& tasks);

  std::vector<Footprint> footprints_;  ///< For each task.
};

}  // namespace terracut
