#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace terracut {

/// Everything that terracut throws. The message is fit to show to a user.
class Error : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

/// A file or its data cannot be used.
class InputError : public Error {
  using Error::Error;
};

/// A result cannot be written.
class OutputError : public Error {
  using Error::Error;
};

/// The caller broke a precondition: an option out of range, mismatched shapes, a weight that is no number.
class ArgumentError : public Error {
  using Error::Error;
};

/// This build lacks an optional library. The message names it.
class MissingLibrary : public Error {
  using Error::Error;
};

/// The work was stopped through its Progress.
class Cancelled : public Error {
 public:
  Cancelled() : Error("stopped") {}
};

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (!holds) throw ArgumentError(format, std::forward<Arguments>(arguments)...);
}

}  // namespace terracut
