#pragma once

#include <map>

#include "terracut/cloud/cloud.hpp"

namespace terracut {

/// How the codes in a user's files are to be read.
struct CodeRules {
  /// Empty finds the usual field.
  std::string label_field;
  std::vector<Code> unlabelled = {0};
  /// Each key is read as its value.
  std::map<Code, Code> merged;

  /// kNoCode for unlabelled.
  Code apply(Code code) const;
};

}  // namespace terracut
