#pragma once

#include <chrono>
#include <utility>

namespace terracut {

class Stopwatch {
 public:
  /// Milliseconds since the last lap, or since construction.
  double lap_ms() {
    const Clock::time_point now = Clock::now();
    return std::chrono::duration<double, std::milli>(now - std::exchange(start_, now)).count();
  }

  double elapsed_ms() const { return std::chrono::duration<double, std::milli>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace terracut
