#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <csignal>

#include "terminal.hpp"
#include "terracut/cli/commands.hpp"

namespace terracut {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2 };

Summary carry_out(const Invocation& invocation) {
  Terminal terminal(invocation.quiet);
  Summary summary;
  on_threads(invocation.threads, [&] { summary = invocation.job(terminal.progress()); });
  return summary;
}

ExitStatus fail(const Invocation& invocation, std::string_view message, ExitStatus status) {
  fmt::print(stderr, "terracut: {}\n", printable(message));
  if (invocation.json) fmt::print("{}\n", as_json({.data = {{"error", message}}}));
  return status;
}

ExitStatus answer(const Invocation& invocation) {
  fmt::print(invocation.wrong_usage ? stderr : stdout, "{}", printable(invocation.reply));
  if (!invocation.job) return invocation.wrong_usage ? kWrongUsage : kDone;
  try {
    const Summary summary = carry_out(invocation);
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

void on_threads(int threads, const std::function<void()>& work) {
  require(threads >= 0, "there cannot be {} threads", threads);
  if (threads == 0 || threads >= tbb::this_task_arena::max_concurrency()) return work();
  // OpenCV has an arena of its own, which only the global limit reaches.
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(work);
}

int run_command(std::vector<std::string> arguments, const Extensions& extensions) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  const ExitStatus status = answer(parse_arguments(std::move(arguments), extensions));
  return std::fflush(stdout) == 0 ? status : kFailed;
}

}  // namespace terracut
