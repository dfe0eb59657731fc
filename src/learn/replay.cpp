#include "terracut/learn/replay.hpp"

#include <algorithm>

#include "terracut/base/error.hpp"

namespace terracut {

void Replay::offer(const Features& nodes, const Labels& truth, std::size_t capacity, std::size_t horizon,
                   Random& random) {
  require(nodes.slots == 0 && nodes.rows() == truth.size() && rows.size() == offered.size(),
          "replay takes labelled dense rows");
  for (std::size_t node = 0; node < truth.size(); ++node) {
    const std::size_t label = truth[node];
    if (label == kNoLabel) continue;
    if (label >= rows.size()) {
      rows.resize(label + 1, Features::dense(0, nodes.dimension));
      offered.resize(label + 1);
    }
    Features& kept = rows[label];
    require(kept.dimension == nodes.dimension, "{} features where the memory has {}", nodes.dimension, kept.dimension);
    const std::size_t place = random.below(std::min<std::size_t>(++offered[label], horizon));
    if (kept.rows() < capacity) {
      kept.values.insert(kept.values.end(), nodes.row(node), nodes.row(node + 1));
    } else if (place < capacity) {
      std::copy_n(nodes.row(node), nodes.dimension, kept.row(place));
    }
  }
}

void Replay::draw(std::size_t count, Random& random, Features& nodes, Labels& truth) const {
  for (std::size_t label = 0; label < rows.size(); ++label) {
    if (rows[label].rows() == 0) continue;
    std::vector<int> chosen(count);
    for (int& row : chosen) row = static_cast<int>(random.below(rows[label].rows()));
    nodes.append(rows[label].select(chosen));
    truth.insert(truth.end(), count, static_cast<Label>(label));
  }
}

}  // namespace terracut
