#pragma once

#include <functional>

#include "terracut/base/progress.hpp"
#include "terracut/jobs/summary.hpp"

namespace terracut {

/// What the arguments ask for.
struct Invocation {
  /// Empty if they were dealt with already, as --help is, or were wrong.
  std::function<Summary(const Progress&)> job;
  bool wrong_usage = false;
  int threads = 0;
  bool json = false;
  bool quiet = false;
};

Invocation parse_arguments(int count, char** arguments);

}  // namespace terracut
