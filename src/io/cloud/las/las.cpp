#include <algorithm>

#include "cloud/las/copc.hpp"
#include "cloud/las/extra_bytes.hpp"
#include "cloud/las/laz.hpp"
#include "cloud/records.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// Compressed points up to this size are kept once they are read, so that writing need not decompress them again.
constexpr std::size_t kMostKeptBytes = 64 << 20;
constexpr Code kLowNoise = 7;
constexpr Code kOverlap = 12;
constexpr Code kHighNoise = 18;

std::vector<Slot> standard_slots(const LasContainer& file) {
  std::vector<Slot> slots;
  slots.reserve(3);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    slots.push_back({std::string(1, "xyz"[axis]), 4 * axis, ValueType::kInt32, 0, 0,
                     load<double>(file.header, las::kScales + 8 * axis),
                     load<double>(file.header, las::kOffsets + 8 * axis)});
  }
  const bool modern = file.point_format >= 6;
  const unsigned return_bits = modern ? 4 : 3;
  slots.push_back({"intensity", 12, ValueType::kUint16});
  slots.push_back({"return_number", 14, ValueType::kUint8, return_bits, 0});
  slots.push_back({"number_of_returns", 14, ValueType::kUint8, return_bits, return_bits});
  slots.push_back({"classification", modern ? 16U : 15U, ValueType::kUint8, modern ? 8U : 5U, 0});
  slots.push_back({"withheld", 15, ValueType::kUint8, 1, modern ? 2U : 7U});
  slots.push_back({"user_data", 17, ValueType::kUint8});
  slots.push_back({"point_source_id", modern ? 20U : 18U, ValueType::kUint16});
  constexpr std::size_t kColourAt[] = {0, 0, 20, 28, 0, 28, 0, 30, 30, 0, 30};
  if (std::size_t at = kColourAt[file.point_format]; at > 0) {
    for (const char* name : {"red", "green", "blue"})
      slots.push_back({name, std::exchange(at, at + 2), ValueType::kUint16});
    if (file.point_format == 8 || file.point_format == 10) slots.push_back({"near_infrared", at, ValueType::kUint16});
  }
  return slots;
}

class LasTable : public PointTable {
 public:
  explicit LasTable(std::string_view bytes)
      : file_(LasContainer::parse(bytes)), layout_{standard_slots(file_), file_.point_size} {
    std::ranges::copy(extra_slots(file_), std::back_inserter(layout_.slots));
  }

  std::size_t size() const override { return file_.point_count; }

  std::string format() const override {
    return fmt::format("{} {:d}.{:d}, point format {}", file_.compressed ? "LAZ" : "LAS",
                       file_.header[las::kVersionMajor], file_.header[las::kVersionMinor], file_.point_format);
  }

  std::vector<std::string> caveats() const override {
    std::vector<std::string> caveats;
    if (file_.uncounted_points > 0) {
      caveats.push_back(fmt::format("it has room for {} more points than its header counts, which are left as they are",
                                    file_.uncounted_points));
    }
    if (file_.is_copc() && !copc_index_fits(file_))
      caveats.emplace_back("its COPC index does not fit its points, so the result can be read only as plain LAZ too");
    return caveats;
  }

  std::vector<Code> classes_left_out() const override {
    // The newer formats have a flag for overlap, which leaves the class free.
    return file_.point_format < 6 ? std::vector{kLowNoise, kHighNoise, kOverlap} : std::vector{kLowNoise, kHighNoise};
  }

  Crs crs() const override {
    const auto payload = [&](std::uint16_t id) {
      const LasRecord* record = file_.record("LASF_Projection", id);
      return record != nullptr ? record->payload() : std::string_view();
    };
    Crs keyed = Crs::from_geo_keys(payload(34735), payload(34736), payload(34737));
    Crs crs = Crs::from_wkt(payload(2112));
    if (!crs.geographic && !crs.horizontal_m) {
      if (!keyed.vertical_m) keyed.vertical_m = crs.vertical_m;
      if (!keyed.geographic && !keyed.horizontal_m && keyed.unknown.empty()) keyed.unknown = crs.unknown;
      return keyed;
    }
    crs.keys = keyed.keys;
    if (!crs.vertical_m) crs.vertical_m = keyed.vertical_m;
    return crs;
  }

  std::optional<Bounds> stated_bounds() const override {
    Bounds bounds{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      bounds.high[axis] = load<double>(file_.header, las::kBounds + 16 * axis);
      bounds.low[axis] = load<double>(file_.header, las::kBounds + 16 * axis + 8);
    }
    return bounds;
  }

  std::vector<Field> fields() const override { return layout_.fields(); }

  void read(std::span<const std::string> fields, const BatchVisitor& visit) const override {
    for_each_run(
        [&](std::string_view points, std::size_t first) { return visit(layout_.read(points, first, fields)); });
  }

  void write(std::ostream& out, std::span<const FieldUpdate> updates) const override {
    LasContainer copy = file_;
    for (const FieldUpdate& update : updates) {
      if (layout_.find(update.name) == nullptr) add_extra_field(copy, update.name, update.type_if_new);
    }
    const auto produce = [&](const PointsVisitor& take) {
      for_each_run([&](std::string_view points, std::size_t first) {
        return take(layout_.update(points, first, updates), first);
      });
    };
    copy.write(out, [&] {
      if (copy.compressed) return compress_laz(copy, out, produce);
      layout_.update_all(file_.points, updates, out);
      return std::vector<LazChunk>();
    });
  }

 private:
  void for_each_run(const PointsVisitor& visit) const {
    if (file_.compressed && kept_.size() / file_.point_size < size()) {
      const bool keep = size() <= kMostKeptBytes / file_.point_size;
      kept_.clear();
      if (keep) kept_.reserve(size() * file_.point_size);
      return decompress_laz(file_, [&](std::string_view points, std::size_t first) {
        if (keep) kept_ += points;
        return visit(points, first);
      });
    }
    const std::string_view points = file_.compressed ? kept_ : file_.points;
    for (std::size_t first = 0; first < size(); first += kBatchRows) {
      if (!visit(points.substr(first * file_.point_size, kBatchRows * file_.point_size), first)) return;
    }
  }

  LasContainer file_;
  RecordLayout layout_;
  mutable std::string kept_;
};

}  // namespace

std::unique_ptr<PointTable> parse_las(std::string_view bytes) { return std::make_unique<LasTable>(bytes); }

}  // namespace terracut
