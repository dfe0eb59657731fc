#include "train_kinds.hpp"

namespace terracut {

Summary train(const TrainOptions& options, const Progress& progress) {
  require(!options.inputs.empty() && !options.out.empty(), "training needs inputs, and a file for the model");
  options.segmenter.validate();
  OutputPlan().claim_model(options.out);
  if (!options.labels.empty()) return train_on_images(options, progress);
  if (is_recording(options.inputs[0], options.layout)) return train_on_recordings(options, progress);
  return train_on_clouds(options, progress);
}

}  // namespace terracut
