#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace terracut {

/// Runs `check` once under each set of vector instructions that this machine has.
template <class Check>
void for_each_vector_target(Check check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace terracut
