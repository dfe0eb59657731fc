#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "commands.hpp"
#include "terminal.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2 };

void print_json(const Json& json) { fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace)); }

Summary carry_out(const Invocation& invocation) {
  const int cores = tbb::this_task_arena::max_concurrency();
  const int threads = invocation.threads > 0 ? std::min(invocation.threads, cores) : cores;
  // OpenCV has an arena of its own, which only the global limit reaches.
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  Terminal terminal(invocation.quiet);
  return tbb::task_arena(threads).execute([&] { return invocation.job(terminal.progress()); });
}

ExitStatus fail(const Invocation& invocation, std::string_view message, ExitStatus status) {
  fmt::print(stderr, "terracut: {}\n", printable(message));
  if (invocation.json) print_json({{"error", message}});
  return status;
}

ExitStatus main(const Invocation& invocation) {
  if (!invocation.job) return invocation.wrong_usage ? kWrongUsage : kDone;
  try {
    Summary summary = carry_out(invocation);
    summary.data["failures"] = summary.failures;
    invocation.json ? print_json(summary.data) : fmt::print("{}", printable(summary.text));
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
}  // namespace terracut

int main(int count, char** arguments) { return terracut::main(terracut::parse_arguments(count, arguments)); }
