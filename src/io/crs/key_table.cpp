#include "crs/key_table.hpp"

namespace terracut {
namespace {

/// An entry is a key, the tag that holds its value (0 for the entry itself), a count, and the value or its index.
constexpr std::size_t kEntrySize = 4;
constexpr std::uint16_t kDoublesTag = 34736;
constexpr std::uint16_t kAsciiTag = 34737;
/// No key of the standard has more: seven parameters of a datum shift, or a citation.
constexpr std::size_t kMostDoubles = 7;
constexpr std::size_t kMostLetters = 4096;
constexpr std::size_t kMostEntries = 256;

}  // namespace

KeyTable::KeyTable(const GeoKeys& keys) {
  // The first entry is a header.
  for (std::size_t at = kEntrySize; at + kEntrySize <= keys.directory.size(); at += kEntrySize) {
    const std::uint16_t key = keys.directory[at];
    const std::uint16_t tag = keys.directory[at + 1];
    const std::size_t count = keys.directory[at + 2];
    const std::uint16_t value = keys.directory[at + 3];
    if (key == 0 || values_.size() >= kMostEntries) continue;
    if (tag == 0) values_[key] = value;
    if (tag == kDoublesTag && count > 0 && count <= kMostDoubles && value + count <= keys.doubles.size())
      values_[key] = std::vector(keys.doubles.data() + value, keys.doubles.data() + value + count);
    if (tag == kAsciiTag && count <= kMostLetters && value < keys.ascii.size()) {
      // GeoTIFF ends each text with a bar, and LAS often with a null.
      std::string text = keys.ascii.substr(value, count);
      text.resize(std::min(text.find('\0'), text.size()));
      if (text.ends_with('|')) text.pop_back();
      values_[key] = text;
    }
  }
}

std::uint16_t KeyTable::code(Key key) const {
  const auto* value = values_.contains(key) ? std::get_if<std::uint16_t>(&values_.at(key)) : nullptr;
  return value != nullptr ? *value : 0;
}

double KeyTable::number(Key key) const {
  const auto* values = values_.contains(key) ? std::get_if<std::vector<double>>(&values_.at(key)) : nullptr;
  return values != nullptr ? values->front() : 0;
}

GeoKeys KeyTable::encode() const {
  GeoKeys keys{{1, 1, 0, static_cast<std::uint16_t>(values_.size())}};
  for (const auto& [key, value] : values_) {
    keys.directory.push_back(key);
    const auto refer = [&](std::uint16_t tag, std::size_t count, std::size_t at) {
      keys.directory.insert(keys.directory.end(),
                            {tag, static_cast<std::uint16_t>(count), static_cast<std::uint16_t>(at)});
    };
    if (const auto* code = std::get_if<std::uint16_t>(&value)) refer(0, 1, *code);
    if (const auto* numbers = std::get_if<std::vector<double>>(&value)) {
      refer(kDoublesTag, numbers->size(), keys.doubles.size());
      keys.doubles.insert(keys.doubles.end(), numbers->begin(), numbers->end());
    }
    if (const auto* text = std::get_if<std::string>(&value)) {
      refer(kAsciiTag, text->size() + 1, keys.ascii.size());
      keys.ascii += *text + '|';
    }
  }
  return keys;
}

}  // namespace terracut
