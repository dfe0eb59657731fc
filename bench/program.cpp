#include "program.hpp"

int main(int count, char** arguments) try {
  terracut::require(count > 1, "{} needs arguments: see the top of its source", arguments[0]);
  terracut::bench(std::vector<terracut::Path>(arguments + 1, arguments + count));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
