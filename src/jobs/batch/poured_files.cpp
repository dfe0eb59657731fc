#include "batch/poured_files.hpp"

#include <set>

#include "terracut/io/spill_file.hpp"

namespace terracut {

Outcome first_outcome(const CloudFile& file) {
  Outcome outcome{.count = file.size(), .warnings = file.caveats()};
  if (file.size() == 0) outcome.warnings.emplace_back("the cloud is empty");
  return outcome;
}

PouredFiles PouredFiles::of(std::span<const FileTask> group, const TileLayout& layout,
                            const std::function<CloudQuery(const CloudFile&)>& query_for,
                            const std::function<void(const CloudFile&)>& check, const Progress& progress) {
  constexpr std::size_t kMostPointsInMemory = 1'600'000;
  std::vector<Member> members;
  std::set<Path> neighbours;
  std::size_t points = 0;
  for (const FileTask& task : group) {
    Member& member = members.emplace_back(Member{CloudFile(task.input), points});
    check(member.file);
    points += member.file.size();
    neighbours.insert(task.neighbours.begin(), task.neighbours.end());
  }
  for (const FileTask& task : group) neighbours.erase(task.input);

  TiledCloud cloud(layout, points > kMostPointsInMemory ? make_spill_file(group[0].output.parent_path()) : nullptr);
  const auto pour = [&](const CloudFile& source, void (TiledCloud::*add)(const Cloud&)) {
    source.for_each_part(query_for(source), [&](const LabelledCloud& part) {
      progress.check();
      (cloud.*add)(part.cloud);
    });
  };
  for (Member& member : members) {
    pour(member.file, &TiledCloud::add);
    member.bounds = cloud.end_file();
    member.outcome = first_outcome(member.file);
  }
  for (const Path& neighbour : neighbours) {
    try {
      pour(CloudFile(neighbour), &TiledCloud::add_context);
    } catch (const InputError&) {
      for (std::size_t at = 0; at < group.size(); ++at) {
        if (std::ranges::count(group[at].neighbours, neighbour) == 0) continue;
        members[at].outcome.warnings.push_back(
            fmt::format("its neighbour {} is bad, so it has less context there", neighbour.string()));
      }
    }
  }
  return {std::move(members), std::move(cloud)};
}

}  // namespace terracut
