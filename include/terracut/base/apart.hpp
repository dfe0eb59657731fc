#pragma once

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

namespace terracut {

/// For work that has parallel loops of its own, and runs beside other such work. Without this, an exception in the
/// other work would end those loops early and silently, and a thread that waits for them could start on the other work.
template <class Work>
void run_apart(const Work& work) {
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] { tbb::task_group(context).run_and_wait(work); });
}

template <class Work>
void for_each_apart(std::size_t count, const Work& work) {
  tbb::parallel_for(std::size_t{0}, count, [&](std::size_t index) { run_apart([&] { work(index); }); });
}

}  // namespace terracut
