#include "batch/neighbours.hpp"

#include <set>

#include "terracut/io/cloud_file.hpp"

namespace terracut {

bool Neighbourhood::Footprint::covers(const Footprint& other) const {
  return bounds.low[0] <= other.bounds.low[0] && bounds.low[1] <= other.bounds.low[1] &&
         bounds.high[0] >= other.bounds.high[0] && bounds.high[1] >= other.bounds.high[1];
}

bool Neighbourhood::Footprint::overlaps(const Footprint& other) const {
  constexpr double kRoundingM = 0.02;
  const auto shared = [&](int axis) {
    return std::min(bounds.high[axis], other.bounds.high[axis]) - std::max(bounds.low[axis], other.bounds.low[axis]);
  };
  return std::min(shared(0), shared(1)) > kRoundingM;
}

Neighbourhood::Neighbourhood(std::vector<FileTask>& tasks, double reach_m, const std::optional<Units>& units,
                             const Progress& progress)
    : footprints_(tasks.size()) {
  if (tasks.size() < 2 || reach_m == 0) return;
  for (const auto& [system, files] : read_headers(tasks, units, progress)) join(files, reach_m, tasks);
}

/// Returns the files of each coordinate system.
std::map<std::string, std::vector<std::size_t>> Neighbourhood::read_headers(std::span<const FileTask> tasks,
                                                                            const std::optional<Units>& stated,
                                                                            const Progress& progress) {
  std::map<std::string, std::vector<std::size_t>> systems;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    progress.check();
    if (!extension_of(tasks[index].input).starts_with(".la")) continue;
    try {
      const CloudFile file(tasks[index].input);
      std::optional<Bounds> bounds = file.stated_bounds();
      const std::string system = file.crs().id;
      if (file.size() == 0 || system.empty() || !bounds) continue;
      const Units units = file.units(stated);
      for (Position* corner : {&bounds->low, &bounds->high})
        *corner = {(*corner)[0] * units.horizontal_m, (*corner)[1] * units.horizontal_m,
                   (*corner)[2] * units.vertical_m};
      const auto plausible = [](double metres) { return std::abs(metres) < 1e9; };
      if (!std::ranges::all_of(bounds->low, plausible) || !std::ranges::all_of(bounds->high, plausible)) continue;
      footprints_[index] = {*bounds, file.size()};
      systems[system].push_back(index);
    } catch (const InputError&) {
      continue;  // Its own task will report it.
    }
  }
  return systems;
}

void Neighbourhood::join(std::vector<std::size_t> files, double reach_m, std::vector<FileTask>& tasks) {
  const auto box = [&](std::size_t file) -> const Bounds& { return footprints_[file].bounds; };
  const auto introduce = [&](std::size_t file, std::size_t other) {
    if (footprints_[file].covers(footprints_[other])) return;
    footprints_[file].near.push_back(other);
    tasks[file].neighbours.push_back(tasks[other].input);
  };
  std::ranges::stable_sort(files, {}, [&](std::size_t file) { return box(file).low[0]; });
  for (auto one = files.begin(); one != files.end(); ++one) {
    for (auto other = one + 1; other != files.end() && box(*other).low[0] <= box(*one).high[0] + reach_m; ++other) {
      if (box(*other).low[1] > box(*one).high[1] + reach_m || box(*one).low[1] > box(*other).high[1] + reach_m)
        continue;
      introduce(*one, *other);
      introduce(*other, *one);
    }
  }
  std::erase_if(files, [&](std::size_t file) { return footprints_[file].near.empty(); });
  Bounds all = bounds_of({});
  double points = 0;
  double area = 0;
  for (const std::size_t file : files) {
    all.extend(box(file));
    points += static_cast<double>(footprints_[file].points);
    area += (box(file).high[0] - box(file).low[0]) * (box(file).high[1] - box(file).low[1]);
  }
  for (const std::size_t file : files) {
    tasks[file].corner = all.low;
    tasks[file].density = points / std::max(area, 1.0);
  }
}

std::vector<std::vector<std::size_t>> Neighbourhood::group(std::span<const std::size_t> tasks) const {
  // An interrupted group is done again whole, and all its files are open at once.
  constexpr std::size_t kMostPoints = 40'000'000;
  constexpr std::size_t kMostFiles = 256;
  std::vector<std::size_t> largest_first(tasks.begin(), tasks.end());
  std::ranges::stable_sort(largest_first, std::greater<>(), [&](std::size_t task) { return footprints_[task].points; });
  std::set<std::size_t> left(tasks.begin(), tasks.end());
  std::vector<std::vector<std::size_t>> groups;
  for (const std::size_t first : largest_first) {
    if (left.erase(first) == 0) continue;
    std::vector<std::size_t>& group = groups.emplace_back(1, first);
    // Small files join even a very large one, since each would otherwise read all of it.
    std::size_t points = footprints_[first].points;
    const std::size_t most = std::max(kMostPoints, points + points / 4);
    for (std::size_t at = 0; at < group.size(); ++at) {
      for (const std::size_t other : footprints_[group[at]].near) {
        const auto clashes = [&](std::size_t member) { return footprints_[member].overlaps(footprints_[other]); };
        if (!left.contains(other) || group.size() == kMostFiles || points + footprints_[other].points > most ||
            std::ranges::any_of(group, clashes))
          continue;
        left.erase(other);
        group.push_back(other);
        points += footprints_[other].points;
      }
    }
  }
  return groups;
}

}  // namespace terracut
