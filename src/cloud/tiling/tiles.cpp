#include "terracut/cloud/tiles.hpp"

#include <cstring>
#include <unordered_map>

#include "features/describer.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

using Place = TiledCloud::Place;
using Area = TiledCloud::Area;

/// In voxels. The widest neighbourhood reaches 64, and pools shapes that reach 16 further.
constexpr double kReach = 80;
/// A bucket is one reach wide, so a tile's overlap is one bucket. Columns of voxels count to any height, so buckets are
/// tall, and only strays fall into other layers.
constexpr double kBucketHeight = 1 << 16;
constexpr auto kWidestTile = static_cast<std::int64_t>(kWidestVoxels / kReach);
constexpr std::size_t kWaitingBytes = 64 << 20;

/// The attributes follow it.
struct Record {
  Position position;
  std::int64_t point;
};

Record record_at(const char* bytes) {
  Record record{};
  std::memcpy(&record, bytes, sizeof record);
  return record;
}

class MemorySpillFile : public SpillFile {
 public:
  void append(std::string_view bytes) override { bytes_ += bytes; }
  void read(std::size_t at, std::span<char> bytes) const override { bytes_.copy(bytes.data(), bytes.size(), at); }

 private:
  std::string bytes_;
};

struct Bucket {
  Place place;
  std::size_t points;
  bool own;
};

bool is_near(const Place& place, const Area& area, int margin) {
  bool near = true;
  for (int axis = 0; axis < 3; ++axis)
    near &= place[axis] >= area.low[axis] - margin && place[axis] <= area.high[axis] + margin;
  return near;
}

/// Cuts `limits` into areas that each hold few enough points. `buckets` has all that is in it or next to it.
void split(const Area& limits, std::vector<Bucket> buckets, std::size_t tile_points, std::vector<Area>& areas) {
  std::vector<Bucket> core = buckets;
  std::erase_if(core, [&](const Bucket& bucket) { return !bucket.own || !is_near(bucket.place, limits, 0); });
  if (core.empty()) return;
  Area area{core[0].place, core[0].place};
  for (const Bucket& bucket : core) {
    for (int axis = 0; axis < 3; ++axis) {
      area.low[axis] = std::min(area.low[axis], bucket.place[axis]);
      area.high[axis] = std::max(area.high[axis], bucket.place[axis]);
    }
  }
  std::erase_if(buckets, [&](const Bucket& bucket) { return !is_near(bucket.place, area, 1); });
  for (const Bucket& bucket : buckets) area.points += bucket.points;
  const auto side = [&](int axis) { return area.high[axis] - area.low[axis]; };
  const int axis = side(2) > 1 ? 2 : side(1) > side(0) ? 1 : 0;
  const bool narrow = axis != 2 && side(axis) < kWidestTile;
  // Below a few buckets a side, nearly all the work would be overlap.
  if (narrow && (area.points <= tile_points || side(axis) < 3)) return areas.push_back(area);

  std::ranges::sort(core, {}, [&](const Bucket& bucket) { return bucket.place[axis]; });
  std::size_t own = 0;
  for (const Bucket& bucket : core) own += bucket.points;
  // Parts in proportion to the tiles that each will become come out nearly full, as halves would not.
  const std::size_t tiles = std::max<std::size_t>(2, (area.points + area.points / 4 + tile_points - 1) / tile_points);
  auto middle = core.begin();
  for (std::size_t before = middle->points; before < own / tiles * (tiles / 2); before += middle->points) ++middle;
  Area lower = area;
  Area upper = area;
  lower.high[axis] = narrow ? std::min(middle->place[axis], area.high[axis] - 1) : area.low[axis] + side(axis) / 2;
  upper.low[axis] = lower.high[axis] + 1;
  core = {};
  split(lower, buckets, tile_points, areas);
  split(upper, std::move(buckets), tile_points, areas);
}

}  // namespace

double reach_of(const CloudModel& model) { return kReach * model.voxel_size; }

TiledCloud::TiledCloud(const CloudModel& model, std::unique_ptr<SpillFile> spill_file)
    : model_(model),
      spill_file_(spill_file ? std::move(spill_file) : std::make_unique<MemorySpillFile>()),
      record_size_(sizeof(Record) + sizeof(float) * model.attributes.size()),
      measured_(model.attributes.size()) {}

Place TiledCloud::place_of(const Position& position) const {
  Place place{};
  for (int axis = 0; axis < 3; ++axis) {
    const double buckets = position[axis] / (model_.voxel_size * (axis == 2 ? kBucketHeight : kReach));
    if (!(std::abs(position[axis] / model_.voxel_size) < 1e14)) {
      throw InputError(
          "a point lies at {:.6g}, too far out for this model's scale: check the units, and look for stray points",
          position[axis]);
    }
    place[axis] = static_cast<std::int64_t>(std::floor(buckets + (axis == 2 ? 0.5 : 0)));
  }
  return place;
}

void TiledCloud::add(const Cloud& part) {
  part.validate();
  for (std::size_t at = 0; at < measured_.size(); ++at) {
    const std::string& name = model_.attributes[at].name;
    if (std::ranges::count(part.attributes, name, &Attribute::name) == 0) refuse_lack_of(name);
    measured_[at] = measured_[at] || part.attribute(name) != nullptr;
  }
  const Bounds bounds = bounds_of(part);
  for (int axis = 0; axis < 3; ++axis) {
    bounds_.low[axis] = std::min(bounds_.low[axis], bounds.low[axis]);
    bounds_.high[axis] = std::max(bounds_.high[axis], bounds.high[axis]);
  }
  keep(part, true);
  added_ += part.positions.size();
}

void TiledCloud::add_context(const Cloud& part) {
  part.validate();
  const auto has = [&](const AttributeRange& range) { return part.attribute(range.name) != nullptr; };
  if (std::ranges::all_of(model_.attributes, has)) keep(part, false);
}

void TiledCloud::keep(const Cloud& part, bool own) {
  std::vector<const float*> columns;
  for (const AttributeRange& range : model_.attributes)
    columns.push_back(std::ranges::find(part.attributes, range.name, &Attribute::name)->values.data());
  for (std::size_t point = 0; point < part.positions.size(); ++point) {
    if (!part.usable(point)) continue;
    const Position& position = part.positions[point];
    if (!own) {
      // Where two files cover the same ground, taking both would double its density.
      const double outside = std::max({bounds_.low[0] - position[0], position[0] - bounds_.high[0],
                                       bounds_.low[1] - position[1], position[1] - bounds_.high[1]});
      if (outside <= 0 || outside > reach_of(model_)) continue;
    }
    const Record record{position, own ? static_cast<std::int64_t>(added_ + point) : -1};
    waiting_.append(reinterpret_cast<const char*>(&record), sizeof record);
    for (const float* column : columns) waiting_.append(reinterpret_cast<const char*>(column + point), sizeof(float));
    if (waiting_.size() + record_size_ > kWaitingBytes) spill();
  }
}

void TiledCloud::spill() {
  const std::size_t count = waiting_.size() / record_size_;
  const auto hash = [](const Place& place) {
    return static_cast<std::size_t>(place[0]) * 1'000'003 + place[1] + (static_cast<std::size_t>(place[2]) << 48U);
  };
  std::unordered_map<Place, std::uint32_t, decltype(hash)> index_of;
  std::vector<Run> runs;
  std::vector<std::uint32_t> run_of(count);
  for (std::size_t at = 0; at < count; ++at) {
    const Record record = record_at(&waiting_[at * record_size_]);
    const Place place = place_of(record.position);
    run_of[at] = at > 0 && runs[run_of[at - 1]].place == place ? run_of[at - 1]
                                                               : index_of.try_emplace(place, runs.size()).first->second;
    if (run_of[at] == runs.size()) runs.push_back({place, 0, 0, false});
    ++runs[run_of[at]].count;
    runs[run_of[at]].own |= record.point >= 0;
  }
  std::vector<std::size_t> next;
  for (Run& run : runs) {
    next.push_back(next.empty() ? 0 : next.back() + (&run - 1)->count);
    run.first = spilled_ + next.back();
  }
  std::string sorted(waiting_.size(), '\0');
  for (std::size_t at = 0; at < count; ++at)
    waiting_.copy(&sorted[next[run_of[at]]++ * record_size_], record_size_, at * record_size_);
  spill_file_->append(sorted);
  runs_.insert(runs_.end(), runs.begin(), runs.end());
  spilled_ += count;
  waiting_.clear();
}

std::vector<Area> TiledCloud::plan(std::size_t tile_points) {
  require(tile_points > 0, "a tile needs room for a point");
  if (bounds_.low[0] > bounds_.high[0]) throw InputError("the cloud has no usable points");
  for (std::size_t at = 0; at < measured_.size(); ++at) {
    if (!measured_[at]) refuse_lack_of(model_.attributes[at].name);
  }
  spill();
  waiting_.shrink_to_fit();
  std::ranges::sort(runs_, {}, [](const Run& run) { return std::pair(run.place, run.first); });
  std::vector<Bucket> buckets;
  for (const Run& run : runs_) {
    if (buckets.empty() || buckets.back().place != run.place) buckets.push_back({run.place, 0, false});
    buckets.back().points += run.count;
    buckets.back().own |= run.own;
  }
  std::vector<Area> areas;
  split({place_of(bounds_.low), place_of(bounds_.high)}, std::move(buckets), tile_points, areas);
  return areas;
}

Tile TiledCloud::load(const Area& area) const {
  Tile tile;
  tile.cloud.positions.reserve(area.points);
  tile.points.reserve(area.points);
  for (const AttributeRange& range : model_.attributes) tile.cloud.attributes.push_back({range.name, {}});
  std::string bytes;
  auto run = std::ranges::lower_bound(runs_, area.low[0] - 1, {}, [](const Run& each) { return each.place[0]; });
  for (; run != runs_.end() && run->place[0] <= area.high[0] + 1; ++run) {
    if (!is_near(run->place, area, 1)) continue;
    const bool core = is_near(run->place, area, 0);
    bytes.resize(run->count * record_size_);
    spill_file_->read(run->first * record_size_, bytes);
    for (const char* at = bytes.data(); at != bytes.data() + bytes.size();) {
      const Record record = record_at(std::exchange(at, at + sizeof(Record)));
      tile.cloud.positions.push_back(record.position);
      tile.points.push_back(core ? record.point : -1);
      for (Attribute& attribute : tile.cloud.attributes)
        std::memcpy(&attribute.values.emplace_back(), std::exchange(at, at + sizeof(float)), sizeof(float));
    }
  }
  return tile;
}

}  // namespace terracut
