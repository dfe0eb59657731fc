#include "terracut/cloud/tiles.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

using Place = TiledCloud::Place;
using Area = TiledCloud::Area;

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

/// Cuts `whole` into areas that each hold few enough points. `buckets` has all that is in it or next to it.
void split(const Area& whole, std::vector<Bucket> buckets, const TileLimits& limits, std::vector<Area>& areas) {
  std::vector<Bucket> core = buckets;
  std::erase_if(core, [&](const Bucket& bucket) { return !bucket.own || !is_near(bucket.place, whole, 0); });
  if (core.empty()) return;
  Area area{core[0].place, core[0].place};
  for (const Bucket& bucket : core) {
    for (int axis = 0; axis < 3; ++axis) {
      area.low[axis] = std::min(area.low[axis], bucket.place[axis]);
      area.high[axis] = std::max(area.high[axis], bucket.place[axis]);
    }
  }
  std::erase_if(buckets, [&](const Bucket& bucket) { return !is_near(bucket.place, area, limits.overlap); });
  for (const Bucket& bucket : buckets) area.points += bucket.points;
  const auto side = [&](int axis) { return area.high[axis] - area.low[axis]; };
  const int axis = side(2) > 1 ? 2 : side(1) > side(0) ? 1 : 0;
  const bool narrow = axis != 2 && side(axis) < limits.side;
  // Below a few buckets a side, nearly all the work would be overlap.
  if (narrow && (area.points <= limits.points || side(axis) < 3)) return areas.push_back(area);

  std::ranges::sort(core, {}, [&](const Bucket& bucket) { return bucket.place[axis]; });
  std::size_t own = 0;
  for (const Bucket& bucket : core) own += bucket.points;
  // Parts in proportion to the tiles that each will become come out nearly full, as halves would not.
  const std::size_t tiles = std::max<std::size_t>(2, (area.points + area.points / 4 - 1) / limits.points + 1);
  auto middle = core.begin();
  for (std::size_t before = middle->points; before < own / tiles * (tiles / 2); before += middle->points) ++middle;
  Area lower = area;
  Area upper = area;
  lower.high[axis] = narrow ? std::min(middle->place[axis], area.high[axis] - 1) : area.low[axis] + side(axis) / 2;
  upper.low[axis] = lower.high[axis] + 1;
  core = {};
  split(lower, buckets, limits, areas);
  split(upper, std::move(buckets), limits, areas);
}

}  // namespace

void AttributeSum::add(const Cloud& part, std::string_view name) {
  const Attribute* attribute = part.attribute(name);
  if (attribute == nullptr) return;
  for (const float value : attribute->values) sum += std::isfinite(value) ? value : 0;
  count += static_cast<double>(attribute->values.size());
}

TiledCloud::TiledCloud(TileLayout layout, std::unique_ptr<SpillFile> spill_file)
    : layout_(std::move(layout)),
      spill_file_(spill_file ? std::move(spill_file) : std::make_unique<MemorySpillFile>()),
      record_size_(sizeof(Record) + sizeof(float) * layout_.attributes.size()),
      files_{{bounds_, std::vector<AttributeSum>(layout_.attributes.size())}} {}

Place TiledCloud::place_of(const Position& position) const {
  constexpr double kMostBuckets = 1e12;
  Place place{};
  for (int axis = 0; axis < (layout_.bucket_height_m > 0 ? 3 : 2); ++axis) {
    if (!(std::abs(position[axis]) < kMostBuckets * layout_.bucket_m)) {
      throw InputError("a point lies at {:.6g}, too far out for this scale: check the units, and look for stray points",
                       position[axis]);
    }
    const double buckets =
        axis == 2 ? position[axis] / layout_.bucket_height_m + 0.5 : position[axis] / layout_.bucket_m;
    place[axis] = static_cast<std::int64_t>(std::floor(buckets));
  }
  return place;
}

void TiledCloud::add(const Cloud& part) {
  part.validate();
  const Bounds bounds = bounds_of(part);
  for (Bounds* each : {&bounds_, &all_bounds_, &files_.back().bounds}) each->extend(bounds);
  for (std::size_t at = 0; at < layout_.attributes.size(); ++at) {
    files_.back().sums[at].add(part, layout_.attributes[at]);
  }
  added_ += part.positions.size();
  keep(part, true);
}

Bounds TiledCloud::end_file() {
  files_.push_back({bounds_of({}), std::vector<AttributeSum>(layout_.attributes.size())});
  return files_[files_.size() - 2].bounds;
}

std::vector<double> TiledCloud::attribute_means() const {
  std::vector<double> means;
  for (std::size_t at = 0; at < layout_.attributes.size(); ++at) {
    AttributeSum all;
    for (const File& file : files_) {
      if (!file.bounds.empty())
        all = {file.sums[at].count > 0 ? all.sum + file.sums[at].sum : NAN, all.count + file.sums[at].count};
    }
    means.push_back(all.mean());
  }
  return means;
}

void TiledCloud::add_context(const Cloud& part) {
  part.validate();
  keep(part, false);
}

bool TiledCloud::is_context(const Position& position) const {
  const auto outside = [&](const Bounds& box) {
    return std::max(
        {box.low[0] - position[0], position[0] - box.high[0], box.low[1] - position[1], position[1] - box.high[1]});
  };
  // Where two files cover the same ground, taking both would double its density.
  return outside(bounds_) <= layout_.context_m &&
         std::ranges::all_of(files_, [&](const File& file) { return outside(file.bounds) > 0; });
}

void TiledCloud::keep(const Cloud& part, bool own) {
  static constexpr float kMissing = NAN;
  std::vector<const Attribute*> columns;
  columns.reserve(layout_.attributes.size());
  for (const std::string& name : layout_.attributes) columns.push_back(part.attribute(name));
  for (std::size_t point = 0; point < part.positions.size(); ++point) {
    const Position& position = part.positions[point];
    if (!part.usable(point) || (!own && !is_context(position))) continue;
    if (!own) all_bounds_.extend({position, position});
    const Record record{position,
                        static_cast<std::int64_t>(own ? added_ - part.positions.size() + point : added_ + context_++)};
    waiting_.append(reinterpret_cast<const char*>(&record), sizeof record);
    for (const Attribute* column : columns)
      waiting_.append(reinterpret_cast<const char*>(column != nullptr ? &column->values[point] : &kMissing),
                      sizeof(float));
    if (waiting_.size() + record_size_ > kWaitingBytes) spill();
  }
}

void TiledCloud::spill() {
  if (waiting_.empty()) return;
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
    runs[run_of[at]].own |= record.point < static_cast<std::int64_t>(added_);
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

std::vector<Area> TiledCloud::plan(const TileLimits& limits) {
  require(limits.points > 0 && limits.side > 0, "a tile needs room for a point");
  if (bounds_.empty()) throw InputError("the cloud has no usable points");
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
  split(area_of(bounds_), std::move(buckets), limits, areas);
  return areas;
}

/// Adds to the tile, with as many attributes as it has.
void TiledCloud::read(const Area& area, int overlap, Tile& tile, const std::function<void()>& after_run) const {
  std::string bytes;
  auto run = std::ranges::lower_bound(runs_, area.low[0] - overlap, {}, [](const Run& each) { return each.place[0]; });
  for (; run != runs_.end() && run->place[0] <= area.high[0] + overlap; ++run) {
    if (!is_near(run->place, area, overlap)) continue;
    const bool core = is_near(run->place, area, 0);
    bytes.resize(run->count * record_size_);
    spill_file_->read(run->first * record_size_, bytes);
    for (const char* start = bytes.data(); start != bytes.data() + bytes.size(); start += record_size_) {
      const Record record = record_at(start);
      tile.cloud.positions.push_back(record.position);
      tile.points.push_back(record.point);
      tile.core.push_back(core && record.point < static_cast<std::int64_t>(added_));
      const char* at = start + sizeof(Record);
      for (Attribute& attribute : tile.cloud.attributes)
        std::memcpy(&attribute.values.emplace_back(), std::exchange(at, at + sizeof(float)), sizeof(float));
    }
    after_run();
  }
}

Tile TiledCloud::load(const Area& area, int overlap) const {
  Tile tile;
  tile.cloud.positions.reserve(area.points);
  tile.points.reserve(area.points);
  for (const std::string& name : layout_.attributes) tile.cloud.attributes.push_back({name, {}});
  read(area, overlap, tile, [] {});
  return tile;
}

void TiledCloud::for_each_part(const Area& area, int overlap, const std::function<void(const Tile&)>& visit) const {
  constexpr std::size_t kPartPoints = 1 << 15;
  Tile part;
  read(area, overlap, part, [&] {
    if (part.points.size() < kPartPoints) return;
    visit(part);
    part.cloud.positions.clear();
    part.points.clear();
    part.core.clear();
  });
  visit(part);
}

}  // namespace terracut
