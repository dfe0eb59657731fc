#pragma once

#include "terracut/io/model_file.hpp"
#include "terracut/jobs/classify.hpp"

namespace terracut {

/// One input of `classify`, and where its outputs go. Those that are not wanted are empty.
struct FileTask {
  Path input;
  Path output;
  Path label_file;  ///< For a format that keeps its labels apart.
  Path confidence;  ///< For an image.
  Path colours;
  /// Files whose points give this one context, and the corner that they all lay their voxels out from.
  std::vector<Path> neighbours;
  Position corner{};

  std::vector<Path> outputs() const;
};

/// What became of a task.
struct Outcome {
  std::string failure;    ///< Empty if it was done.
  std::size_t count = 0;  ///< Of points or pixels.
  std::map<Code, std::size_t> classes;
  double confidence = 0;  ///< The mean, over all that the model labelled.
  std::size_t replaced = 0;
  std::size_t changed = 0;
  std::vector<std::string> warnings;
  std::vector<double> proof;  ///< The linear program's score and bound.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, failure, count, classes, confidence, replaced, changed, warnings, proof)

/// Carries out tasks, from any number of threads. It throws InputError for a bad file.
using Labeller = std::function<Outcome(const FileTask&, const Progress&)>;

/// The options must outlive these.
Labeller make_image_labeller(CameraModel model, const ClassifyOptions& options);
Labeller make_cloud_labeller(CloudModel model, const ClassifyOptions& options);
Labeller make_labeller(Model model, const ClassifyOptions& options);

/// The same, with a bad file as an outcome.
Outcome attempt(const Labeller& labeller, const FileTask& task, const Progress& progress);

/// The options that bear on a result, beside the model.
nlohmann::json settings_of(const ClassifyOptions& options);
/// For classify_task, and back from it.
std::string encode_task(const FileTask& task, const ClassifyOptions& options);
Outcome decode_outcome(std::string_view bytes);

}  // namespace terracut
