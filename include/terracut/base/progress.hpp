#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace terracut {

/// How long work talks to its caller. Each member may be empty, and may be called from any thread.
struct Progress {
  /// `done` of `total` things called `unit` are finished. A total of 0 is unknown.
  std::function<void(std::string_view unit, std::size_t done, std::size_t total)> on_advance;
  std::function<void(std::string_view text)> on_warning;
  std::function<bool()> stop_wanted;

  /// Reports, then throws Cancelled if a stop is wanted.
  void advance(std::string_view unit, std::size_t done, std::size_t total) const;
  /// Throws Cancelled if a stop is wanted.
  void check() const;
  void warn(std::string_view text) const;
};

}  // namespace terracut
