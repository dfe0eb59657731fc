#pragma once

#include "terracut/io/files.hpp"

namespace terracut {

/// What an output was made from.
struct Origin {
  std::string command;
  std::string input;        ///< Its full path. Empty for an output that is about no one input, such as a summary.
  std::string fingerprint;  ///< Of the input's contents, since a memory card puts other data at the same path.

  /// For a file, or for the files in a folder. It reads a few megabytes at most.
  static Origin of(std::string command, const Path& input);
  bool operator==(const Origin&) const = default;
};

}  // namespace terracut
