#pragma once

#include <string_view>

namespace terracut {

enum class Preset {
  kDefault,   ///< Our best.
  kClassic,   ///< The model as published.
  kBaseline,  ///< What the publication compares it with.
};

std::string_view name_of(Preset preset);
/// Throws ArgumentError for a name that name_of never gives.
Preset preset_named(std::string_view name);

}  // namespace terracut
