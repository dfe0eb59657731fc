#include "student/student.hpp"

#include <atomic>

#include "terracut/base/apart.hpp"
#include "terracut/base/error.hpp"
#include "terracut/learn/confusion.hpp"

namespace terracut {

Guess Guess::by_cut(const Graph& graph, const Potentials& potentials) {
  Labels labels = best_labels(graph, potentials);
  std::vector<float> confidence = confidence_of(potentials, labels);
  return {std::move(labels), std::move(confidence)};
}

double Student::accuracy(const View& view, Random random) const {
  return share_right(view.truth, guess(view, random).labels);
}

double share_right(const Labels& truth, const Labels& guessed) {
  Confusion confusion;
  confusion.add(truth, guessed, kNoLabel);
  return confusion.accuracy();
}

void for_each_view(std::size_t count, const Views& views, const Progress& progress,
                   const std::function<void(std::size_t, const View&)>& keep) {
  std::atomic<std::size_t> done = 0;
  for_each_apart(count, [&](std::size_t index) {
    if (const std::optional<View> view = views(index)) keep(index, *view);
    progress.advance("frames", ++done, count);
  });
}

Learner take_learner(CameraModel& model, const NetworkShape& shape) {
  if (model.learner.network.weights.empty()) return Learner(Network::untrained(shape, model.seed));
  require(model.learner.network.shape == shape, "the model's network does not fit its preset");
  return Learner(std::exchange(model.learner, {}));
}

}  // namespace terracut
