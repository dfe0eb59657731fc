#include "terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

namespace terracut {
namespace {

std::atomic<bool> stop_wanted = false;

/// A second Ctrl-C ends the program at once.
void ask_to_stop(int signal) {
  stop_wanted = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, [](unsigned char letter) { return letter != '\n' && std::iscntrl(letter) != 0; }, '?');
  return safe;
}

Terminal::Terminal(bool quiet) : quiet_(quiet), interactive_(::isatty(STDERR_FILENO) != 0) {
  std::signal(SIGINT, ask_to_stop);
  std::signal(SIGTERM, ask_to_stop);
}

Terminal::~Terminal() { clear_bar(); }

Progress Terminal::progress() {
  return {[this](std::string_view unit, std::size_t done, std::size_t total) { advance(unit, done, total); },
          [this](std::string_view text) { warn(text); }, [] { return stop_wanted.load(); }};
}

void Terminal::advance(std::string_view unit, std::size_t done, std::size_t total) {
  constexpr std::size_t kWidth = 30;
  if (quiet_) return;
  const std::lock_guard lock(mutex_);
  elapsed_ms_ += watch_.lap_ms();
  if (unit != unit_ || finished_) {
    unit_ = unit;
    first_done_ = done;
    elapsed_ms_ = shown_ms_ = 0;
  }
  finished_ = done == total;
  // A log gets a line now and then, instead of a bar that redraws itself.
  const bool due = elapsed_ms_ - shown_ms_ > (interactive_ ? 100 : 10'000);
  if (!(due || finished_) || done <= first_done_) return;
  shown_ms_ = elapsed_ms_;

  const double rate = 1000.0 * static_cast<double>(done - first_done_) / elapsed_ms_;
  const std::string bar(total > 0 ? kWidth * std::min(done, total) / total : 0, '#');
  const std::string line = total > 0 ? fmt::format("[{:<{}}] {}/{} {}, {:.1f}/s", bar, kWidth, done, total, unit, rate)
                                     : fmt::format("{} {}, {:.1f}/s", done, unit, rate);
  clear_bar();
  fmt::print(stderr, "{}{}", line, interactive_ ? "" : "\n");
  bar_showing_ = interactive_;
}

void Terminal::warn(std::string_view text) {
  const std::lock_guard lock(mutex_);
  clear_bar();
  fmt::print(stderr, "terracut: {}\n", printable(text));
}

void Terminal::clear_bar() {
  if (std::exchange(bar_showing_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace terracut
