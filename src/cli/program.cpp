
#include "terracut/cli/program.hpp"

#include <csignal>

#include "arguments.hpp"
#include "terminal.hpp"

namespace terracut {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2 };

ExitStatus fail(const Invocation& invocation, std::string_view message, ExitStatus status) {
  fmt::print(stderr, "terracut: {}\n", printable(message));
  if (invocation.json) fmt::print("{}\n", as_json({.data = {{"error", message}}}));
  return status;
}

ExitStatus answer(Invocation invocation, const Extensions& extensions) {
  fmt::print(invocation.wrong_usage ? stderr : stdout, "{}", printable(invocation.reply));
  if (!invocation.command) return invocation.wrong_usage ? kWrongUsage : kDone;
  try {
    const Summary summary = invocation.command->start(extensions, Terminal(invocation.quiet).progress());
    fmt::print("{}", invocation.json ? as_json(summary) + "\n" : printable(summary.text));
    if (summary.failures.empty()) return kDone;
    fmt::print(stderr, "terracut: {} could not be used\n",
               summary.failures.size() == 1 ? "1 input" : fmt::format("{} inputs", summary.failures.size()));
    return kFailed;
  } catch (const ArgumentError& error) {
    return fail(invocation, error.what(), kWrongUsage);
  } catch (const std::bad_alloc&) {
    return fail(invocation, "out of memory", kFailed);
  } catch (const std::exception& error) {
    return fail(invocation, error.what(), kFailed);
  }
}

}  // namespace

int run_program(std::vector<std::string> arguments, const Extensions& extensions) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  const ExitStatus status = answer(parse_arguments(std::move(arguments)), extensions);
  return std::fflush(stdout) == 0 ? status : kFailed;
}

}  // namespace terracut
