#pragma once

#include "terracut/jobs/commands.hpp"

namespace terracut {

void add_options(Options& options, RecordingOptions& layout);
void add_options(Options& options, SensorOptions& sensor);
void add_options(Options& options, CodeRules& rules);
Option preset_option(std::optional<Preset>& preset);
Option preset_option(Preset& preset);
Option units_option(std::optional<Units>& units);

}  // namespace terracut
