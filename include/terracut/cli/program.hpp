#pragma once

#include "terracut/jobs/commands.hpp"

namespace terracut {

/// The whole command, on the terminal, with Ctrl-C. Takes the arguments without the program's name, and returns its
/// exit status.
int run_program(std::vector<std::string> arguments, const Extensions& extensions = {});

}  // namespace terracut
