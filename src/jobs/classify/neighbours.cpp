#include "classify/neighbours.hpp"

#include "terracut/io/cloud_file.hpp"

namespace terracut {
namespace {

struct Footprint {
  FileTask* task;
  Bounds bounds;  ///< In metres.

  bool covers(const Footprint& other) const {
    return bounds.low[0] <= other.bounds.low[0] && bounds.low[1] <= other.bounds.low[1] &&
           bounds.high[0] >= other.bounds.high[0] && bounds.high[1] >= other.bounds.high[1];
  }
};

/// By coordinate system.
std::map<std::string, std::vector<Footprint>> footprints_of(std::vector<FileTask>& tasks,
                                                            const std::optional<Units>& stated,
                                                            const Progress& progress) {
  std::map<std::string, std::vector<Footprint>> footprints;
  for (FileTask& task : tasks) {
    progress.check();
    if (!extension_of(task.input).starts_with(".la")) continue;
    try {
      const CloudFile file(task.input);
      std::optional<Bounds> bounds = file.stated_bounds();
      if (file.size() == 0 || file.crs().id.empty() || !bounds) continue;
      const Units units = file.units(stated);
      for (Position* corner : {&bounds->low, &bounds->high})
        *corner = {(*corner)[0] * units.horizontal_m, (*corner)[1] * units.horizontal_m,
                   (*corner)[2] * units.vertical_m};
      const auto plausible = [](double metres) { return std::abs(metres) < 1e9; };
      if (std::ranges::all_of(bounds->low, plausible) && std::ranges::all_of(bounds->high, plausible))
        footprints[file.crs().id].push_back({&task, *bounds});
    } catch (const InputError&) {
      continue;  // Its own task will report it.
    }
  }
  return footprints;
}

}  // namespace

void find_neighbours(std::vector<FileTask>& tasks, double reach_m, const std::optional<Units>& units,
                     const Progress& progress) {
  if (tasks.size() < 2) return;
  for (auto& [system, footprints] : footprints_of(tasks, units, progress)) {
    std::ranges::stable_sort(footprints, {}, [](const Footprint& footprint) { return footprint.bounds.low[0]; });
    for (auto one = footprints.begin(); one != footprints.end(); ++one) {
      for (auto other = one + 1; other != footprints.end() && other->bounds.low[0] <= one->bounds.high[0] + reach_m;
           ++other) {
        if (other->bounds.low[1] > one->bounds.high[1] + reach_m ||
            one->bounds.low[1] > other->bounds.high[1] + reach_m)
          continue;
        if (!one->covers(*other)) one->task->neighbours.push_back(other->task->input);
        if (!other->covers(*one)) other->task->neighbours.push_back(one->task->input);
      }
    }
    std::erase_if(footprints, [](const Footprint& footprint) { return footprint.task->neighbours.empty(); });
    Cloud corners;
    for (const Footprint& footprint : footprints) corners.positions.push_back(footprint.bounds.low);
    const Position corner = bounds_of(corners).low;
    for (const Footprint& footprint : footprints) footprint.task->corner = corner;
  }
}

}  // namespace terracut
