#pragma once

#include "terracut/jobs/commands.hpp"

namespace terracut {

/// What the arguments ask for.
struct Invocation {
  /// With its options set. Nothing if the reply is all, as for --help.
  std::optional<Command> command;
  std::string reply;
  bool wrong_usage = false;
  bool json = false;
  bool quiet = false;
};

Invocation parse_arguments(std::vector<std::string> arguments);

}  // namespace terracut
