#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <opencv2/core/parallel/parallel_backend.hpp>

#include "terracut/jobs/commands.hpp"

namespace terracut {
namespace {

/// Runs OpenCV's loops on the threads of the call that they are part of. Its own pool has one size for the whole
/// process.
class CallersThreads : public cv::parallel::ParallelForAPI {
 public:
  void parallel_for(int tasks, FN_parallel_for_body_cb_t body, void* data) override {
    // A waiting thread must not take up other work, which may use the same thread-local buffers.
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(tbb::blocked_range(0, tasks),
                        [&](const auto& range) { body(range.begin(), range.end(), data); });
    });
  }
  int getThreadNum() const override { return tbb::this_task_arena::current_thread_index(); }
  int getNumThreads() const override { return tbb::this_task_arena::max_concurrency(); }
  int setNumThreads(int /*threads*/) override { return getNumThreads(); }
  const char* getName() const override { return "terracut"; }
};

}  // namespace

void on_threads(int threads, const std::function<void()>& work) {
  require(threads >= 0, "--threads cannot be {}", threads);
  static std::once_flag once;
  std::call_once(once, [] { cv::parallel::setParallelForBackend(std::make_shared<CallersThreads>(), false); });
  if (threads == 0 || threads >= tbb::this_task_arena::max_concurrency()) return work();
  tbb::task_arena(threads).execute(work);
}

}  // namespace terracut
