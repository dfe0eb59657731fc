#pragma once

#include <map>

#include "terracut/cloud/cloud.hpp"
#include "terracut/io/crs.hpp"
#include "terracut/io/files.hpp"
#include "terracut/jobs/dispatch.hpp"
#include "terracut/jobs/summary.hpp"

namespace terracut {

/// One input of `classify` or `ground`, and where its outputs go.
struct FileTask {
  Path input;
  Path output;
  std::map<std::string, Path> extras;  ///< Further outputs, by kind.

  /// Files whose points give this one context.
  std::vector<Path> neighbours;
  /// The same for all files that have neighbours in one coordinate system: the corner that they lay their voxels out
  /// from, and their points per square metre.
  Position corner{};
  double density = 0;

  /// Empty if it is not wanted.
  Path extra(const std::string& kind) const;
  std::vector<Path> outputs() const;
};

/// The extra output of a format that keeps its labels apart.
inline constexpr const char* kLabelFile = "labels";

/// What became of a task.
struct Outcome {
  std::string failure;    ///< Empty if it was done.
  std::size_t count = 0;  ///< Of points or pixels.
  std::map<Code, std::size_t> classes;
  std::size_t replaced = 0;
  std::size_t changed = 0;
  std::vector<std::string> warnings;
  std::map<std::string, double> figures;  ///< The command's own.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, failure, count, classes, replaced, changed, warnings, figures)

/// Carries out a group of tasks, and may be called from any number of threads. A group is one file, or files that
/// adjoin. It throws InputError for a bad file.
using Labeller = std::function<std::vector<Outcome>(std::span<const FileTask>, const Progress&)>;

/// The same, with a bad file as an outcome.
std::vector<Outcome> attempt(const Labeller& labeller, std::span<const FileTask> group, const Progress& progress);

/// A worker makes its labeller from the settings that come with a task.
Labeller classify_labeller_from(const nlohmann::json& settings);
Labeller ground_labeller_from(const nlohmann::json& settings);
nlohmann::json json_of(const std::optional<Units>& units);
std::optional<Units> units_from(const nlohmann::json& units);

/// For classify_task, and back from it.
std::string encode_task(const FileTask& task, const std::string& command, const nlohmann::json& settings);
Outcome decode_outcome(std::string_view bytes);

}  // namespace terracut
