#pragma once

#include <span>

#include "terracut/cloud/cloud.hpp"
#include "terracut/jobs/summary.hpp"
#include "terracut/learn/confusion.hpp"
#include "terracut/report/table.hpp"

namespace terracut {

/// A confusion matrix as users see it: by their own codes.
struct Scores {
  const Confusion& confusion;
  std::span<const Code> codes;  ///< For each of the matrix's indices.
  bool asprs = false;           ///< Whether the codes are those of the LAS standard, which have names.

  std::string headline() const;
  Table by_class() const;
  Table matrix() const;
  Json as_json() const;
};

}  // namespace terracut
