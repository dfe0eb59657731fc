#pragma once

#include <bit>
#include <cstdint>

namespace terracut {

/// log2 of a positive number, to within 0.09, and exact at powers of two: a float's bits rise with its logarithm.
/// That is enough for a feature, and is the same on every machine.
inline float rough_log2(float value) {
  return static_cast<float>(std::bit_cast<std::int32_t>(value) - std::bit_cast<std::int32_t>(1.0F)) * 0x1p-23F;
}

}  // namespace terracut
