#include "terracut/cli/program.hpp"

int main(int count, char** arguments) { return terracut::run_program({arguments + 1, arguments + count}); }
