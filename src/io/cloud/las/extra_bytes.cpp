#include "cloud/las/extra_bytes.hpp"

#include <algorithm>
#include <set>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

constexpr std::size_t kDescriptorBytes = 192;

struct Descriptor {
  enum Place : std::size_t { kKind = 2, kOptions = 3, kName = 4, kNoData = 40, kScale = 112, kOffset = 136 };
  enum Option : unsigned { kHasNoData = 1, kHasScale = 8, kHasOffset = 16 };

  std::string bytes;

  static Descriptor of(std::string_view name, std::uint8_t kind, std::uint8_t options) {
    std::string bytes(kDescriptorBytes, '\0');
    store(bytes, kKind, kind);
    store(bytes, kOptions, options);
    return {bytes.replace(kName, name.size(), name)};
  }

  /// 0 is bytes of no stated type, 1 to 10 are numbers, and 11 to 30 are pairs and triples of them.
  int kind() const { return load<std::uint8_t>(bytes, kKind); }
  unsigned options() const { return load<std::uint8_t>(bytes, kOptions); }
  ValueType type() const { return static_cast<ValueType>((kind() + 9) % 10); }
  std::size_t size() const { return kind() == 0 ? options() : size_of(type()) * ((kind() + 9) / 10); }

  std::string name() const {
    const std::string padded = bytes.substr(kName, 32);
    return padded.substr(0, padded.find('\0'));
  }

  /// It is stored in the widest type of its kind.
  double no_data() const {
    return with_type(type(), [&](auto zero) -> double {
      using Value = decltype(zero);
      const auto real = load<double>(bytes, kNoData);
      if (std::is_same_v<Value, float> && std::abs(real) <= std::numeric_limits<float>::max())
        return static_cast<float>(real);
      if (std::is_floating_point_v<Value>) return real;
      return load_value(std::is_signed_v<Value> ? ValueType::kInt64 : ValueType::kUint64, bytes, kNoData);
    });
  }

  Slot slot_at(std::size_t at) const {
    Slot slot{name(), at, type()};
    if ((options() & kHasScale) != 0) slot.scale = load<double>(bytes, kScale);
    if ((options() & kHasOffset) != 0) slot.offset = load<double>(bytes, kOffset);
    if ((options() & kHasNoData) != 0) slot.no_data = no_data();
    return slot;
  }
};

bool describes_extra_bytes(const LasRecord& record) { return record.user() == "LASF_Spec" && record.id() == 4; }

/// LAS allows one record. TerraScan writes one for each group of fields, and other tools repeat the first in a second.
std::vector<Descriptor> descriptors_of(const LasContainer& file) {
  std::vector<Descriptor> descriptors;
  std::set<std::string> earlier;
  for (const LasRecord& record : file.records) {
    if (!describes_extra_bytes(record)) continue;
    const std::size_t first = descriptors.size();
    for (std::string_view rest = record.payload(); rest.size() >= kDescriptorBytes;
         rest.remove_prefix(kDescriptorBytes)) {
      const Descriptor descriptor{std::string(rest.substr(0, kDescriptorBytes))};
      if (!earlier.contains(descriptor.name())) descriptors.push_back(descriptor);
    }
    for (std::size_t at = first; at < descriptors.size(); ++at) earlier.insert(descriptors[at].name());
  }
  return descriptors;
}

}  // namespace

std::vector<Slot> extra_slots(const LasContainer& file) {
  std::vector<Slot> slots;
  std::size_t at = las::kPointSizes[file.point_format];
  for (const Descriptor& descriptor : descriptors_of(file)) {
    const bool single_number = descriptor.kind() >= 1 && descriptor.kind() <= 10;
    if (single_number && at + descriptor.size() <= file.point_size) slots.push_back(descriptor.slot_at(at));
    at += descriptor.size();
  }
  return slots;
}

void add_extra_field(LasContainer& file, const std::string& name, ValueType type) {
  std::string payload;
  std::size_t described = las::kPointSizes[file.point_format];
  for (const Descriptor& descriptor : descriptors_of(file)) {
    if (descriptor.name() == name) throw InputError("its field '{}' is not a single number", name);
    payload += descriptor.bytes;
    described += descriptor.size();
  }
  const std::size_t widened = file.point_size + size_of(type);
  if (described > file.point_size || file.point_size - described > UINT8_MAX || widened > UINT16_MAX)
    throw InputError("the field '{}' cannot be added, since the extra bytes do not fit their description", name);
  if (described < file.point_size) payload += Descriptor::of("ExtraBytes", 0, file.point_size - described).bytes;
  payload += Descriptor::of(name, static_cast<std::uint8_t>(type) + 1, 0).bytes;
  file.point_size = widened;

  // All go into the first record, which is the only one that most readers look at.
  if (std::ranges::none_of(file.records, describes_extra_bytes))
    file.records.push_back(LasRecord::plain("LASF_Spec", 4, ""));
  const auto first = std::ranges::find_if(file.records, describes_extra_bytes);
  first->set_payload(payload);
  file.records.erase(std::remove_if(first + 1, file.records.end(), describes_extra_bytes), file.records.end());
}

}  // namespace terracut
