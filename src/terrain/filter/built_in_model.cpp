#include <charconv>

#include "terracut/base/error.hpp"
#include "terracut/terrain/ground_filter.hpp"

namespace terracut {
namespace {

/// The numbers are text, which compiles far faster than a list of floats.
GroundModel::Stage stage(const NetworkShape& shape, std::string_view numbers) {
  const char* at = numbers.data();
  const auto take = [&](std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) at = std::from_chars(at + 1, numbers.data() + numbers.size(), value).ptr;
    return values;
  };
  return {{take(shape.node_features), take(shape.node_features)},
          {shape, take(shape.node_weights() + shape.edge_weights())}};
}

}  // namespace

const GroundModel& GroundModel::built_in() {
  static const GroundModel model = [] {
    std::vector<Stage> stages = {
#include "filter/weights.inc"
    };
    return GroundModel{{stages.begin(), stages.end() - 1}, stages.back()};
  }();
  return model;
}

}  // namespace terracut
