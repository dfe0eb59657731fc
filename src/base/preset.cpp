#include "terracut/base/preset.hpp"

#include <algorithm>
#include <array>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {
constexpr std::array<std::string_view, 3> kNames = {"default", "classic", "baseline"};
}

std::string_view name_of(Preset preset) { return kNames.at(static_cast<std::size_t>(preset)); }

Preset preset_named(std::string_view name) {
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  require(found != kNames.end(), "there is no preset '{}': use default, classic or baseline", name);
  return static_cast<Preset>(found - kNames.begin());
}

}  // namespace terracut
