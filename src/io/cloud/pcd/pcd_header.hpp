#pragma once

#include "cloud/point_table.hpp"

namespace terracut {

/// The header of the Point Cloud Library's format, versions 0.5 to 0.7.
struct PcdHeader {
  enum Encoding { kAscii, kBinary, kCompressed };
  struct Field {
    std::string name;
    ValueType type;
    std::size_t count;

    std::size_t bytes() const { return size_of(type) * count; }
  };

  std::string_view text;
  std::size_t lines = 0;
  std::vector<Field> fields;
  std::size_t points = 0;
  Encoding encoding = kAscii;

  /// Throws InputError.
  static PcdHeader parse(std::string_view bytes);
  /// The text, with these fields declared at the end.
  std::string with_fields(std::span<const Field> added) const;
};

}  // namespace terracut
