#include "train/train_kinds.hpp"

namespace terracut {

Summary train(const TrainOptions& options, const Progress& progress) {
  require(!options.inputs.empty() && !options.out.empty(), "training needs inputs, and a file for the model");
  options.segmenter.validate();
  const bool labelled_images = !options.labels.empty();
  const bool recordings = !labelled_images && is_recording(options.inputs[0], options.layout);
  OutputPlan().claim_model(options.out, labelled_images || recordings);
  if (labelled_images) return train_on_images(options, progress);
  if (recordings) return train_on_recordings(options, progress);
  return train_on_clouds(options, progress);
}

}  // namespace terracut
