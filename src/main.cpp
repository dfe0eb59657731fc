#include "terracut/cli/commands.hpp"

int main(int count, char** arguments) { return terracut::run_command({arguments + 1, arguments + count}); }
