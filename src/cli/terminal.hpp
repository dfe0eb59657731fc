#pragma once

#include <mutex>
#include <string>

#include "terracut/base/progress.hpp"
#include "terracut/base/stopwatch.hpp"

namespace terracut {

/// Progress bars and warnings on standard error, and Ctrl-C.
class Terminal {
 public:
  /// Warnings are shown even when it is quiet.
  explicit Terminal(bool quiet);
  ~Terminal();

  Progress progress();

 private:
  void advance(std::string_view unit, std::size_t done, std::size_t total);
  void warn(std::string_view text);
  void clear_bar();

  const bool quiet_;
  const bool interactive_;
  std::mutex mutex_;
  Stopwatch watch_;
  std::string unit_;
  std::size_t first_done_ = 0;
  bool finished_ = true;
  double elapsed_ms_ = 0;
  double shown_ms_ = 0;
  bool bar_showing_ = false;
};

/// Names in a user's files must not be able to drive their terminal.
std::string printable(std::string_view text);

}  // namespace terracut
