#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

namespace terracut {

static_assert(std::endian::native == std::endian::little, "file formats are read and written as little endian");

/// The caller has checked that the bytes are there.
template <class Value>
Value load(std::string_view bytes, std::size_t at) {
  Value value;
  std::memcpy(&value, bytes.data() + at, sizeof value);
  return value;
}

template <class Value>
void store(std::string& bytes, std::size_t at, Value value) {
  std::memcpy(bytes.data() + at, &value, sizeof value);
}

/// In the order of LAS's extra bytes, whose numbers start from 1.
enum class ValueType { kUint8, kInt8, kUint16, kInt16, kUint32, kInt32, kUint64, kInt64, kFloat, kDouble };

/// Calls `visit` with a zero of that type.
template <class Visit>
auto with_type(ValueType type, Visit visit) {
  // clang-format off
  switch (type) {
    case ValueType::kUint8: return visit(std::uint8_t{});
    case ValueType::kInt8: return visit(std::int8_t{});
    case ValueType::kUint16: return visit(std::uint16_t{});
    case ValueType::kInt16: return visit(std::int16_t{});
    case ValueType::kUint32: return visit(std::uint32_t{});
    case ValueType::kInt32: return visit(std::int32_t{});
    case ValueType::kUint64: return visit(std::uint64_t{});
    case ValueType::kInt64: return visit(std::int64_t{});
    case ValueType::kFloat: return visit(float{});
    default: return visit(double{});
  }
  // clang-format on
}

inline std::size_t size_of(ValueType type) {
  return with_type(type, [](auto zero) { return sizeof zero; });
}

inline bool is_floating(ValueType type) { return type == ValueType::kFloat || type == ValueType::kDouble; }

/// The type holds every whole number from 0 to this.
inline double whole_limit(ValueType type) {
  return with_type(type, [](auto zero) { return std::ldexp(1.0, std::numeric_limits<decltype(zero)>::digits) - 1; });
}

inline double load_value(ValueType type, std::string_view bytes, std::size_t at) {
  return with_type(type, [&](auto zero) { return static_cast<double>(load<decltype(zero)>(bytes, at)); });
}

inline void store_value(ValueType type, std::string& bytes, std::size_t at, double value) {
  with_type(type, [&](auto zero) { store(bytes, at, static_cast<decltype(zero)>(value)); });
}

}  // namespace terracut
