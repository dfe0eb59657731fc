#pragma once

/// The options that several commands have, or that Python's classes take too. What they fill must outlive the command.

#include <CLI/CLI.hpp>

#include "terracut/cli/commands.hpp"

namespace terracut {

CLI::Option* add_path(CLI::App& command, const std::string& name, Path& target, const std::string& help);
CLI::Option* add_paths(CLI::App& command, const std::string& name, std::vector<Path>& target, const std::string& help);

template <class Value>
CLI::Option* add_list(CLI::App& command, const std::string& name, std::vector<Value>& target, const std::string& help) {
  return command.add_option(name, target, help)->delimiter(',')->allow_extra_args(false);
}

void add_recording_options(CLI::App& command, RecordingOptions& layout);
void add_camera_options(CLI::App& command, RecordingOptions& layout, SegmenterOptions& segmenter, Path& body_mask);
void add_segmenter_options(CLI::App& command, RunOptions& options);

void add_code_options(CLI::App& command, CodeRules& rules);
void add_units(CLI::App& command, std::optional<Units>& units);
void add_training_options(CLI::App& command, TrainOptions& options);
void add_classifier_options(CLI::App& command, ClassifierOptions& options);

void add_shared_options(CLI::App& command, std::optional<Preset>& preset, std::uint64_t& seed, int& threads);

}  // namespace terracut
