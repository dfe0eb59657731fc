#pragma once

/// How `classify` and `ground` spread their files over other machines.

#include <string>
#include <vector>

#include "terracut/base/progress.hpp"

namespace terracut {

/// Has each task carried out by classify_task, anywhere that sees the same files, and gives each outcome to `done`, one
/// at a time. Tasks and outcomes are bytes.
using Dispatcher = std::function<void(const std::vector<std::string>& tasks,
                                      const std::function<void(std::size_t task, std::string_view outcome)>& done)>;

/// For a task of either command. A bad file is an outcome like any other. It throws only if trying again might help.
std::string classify_task(std::string_view task, const Progress& progress = {});
/// The outcome of a task that could not be carried out.
std::string failed_outcome(std::string_view cause);

}  // namespace terracut
