#pragma once

#include <optional>
#include <vector>

#include "files/values.hpp"

namespace terracut {

struct PlyHeader {
  enum Encoding { kAscii, kLittleEndian, kBigEndian };

  struct Property {
    std::string name;
    ValueType type;
    std::optional<ValueType> count_type;  ///< For a list.
  };
  struct Element {
    std::string name;
    std::size_t count = 0;
    std::vector<Property> properties;
    std::size_t header_end = 0;  ///< Where a further property would be declared.
  };

  Encoding encoding = kAscii;
  std::vector<Element> elements;
  std::size_t size = 0;
  std::string_view newline;

  /// Throws InputError.
  static PlyHeader parse(std::string_view bytes);
};

/// Throws InputError for a name that PLY lacks.
ValueType ply_type(std::string_view name);
std::string_view ply_type_name(ValueType type);

}  // namespace terracut
