#include <gtest/gtest.h>

#include "terracut/jobs/commands.hpp"

namespace terracut {
namespace {

/// Puts OpenCV's loops on our threads, as the command does. The thread sanitizer cannot see how its own ones end.
struct CommandsThreads : testing::Environment {
  void SetUp() override {
    on_threads(0, [] {});
  }
};

const testing::Environment* const kThreads = testing::AddGlobalTestEnvironment(new CommandsThreads);

}  // namespace
}  // namespace terracut
