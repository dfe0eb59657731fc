

#include "features/describer.hpp"
#include "features/segments.hpp"
#include "terracut/base/fast_math.hpp"

namespace terracut {
namespace {

constexpr int kLevels = 6;
constexpr int kSegmentedLevels = 3;
constexpr int kSegmentBlockLevel = kLevels - 1;
constexpr int kObjectLevels = 7;
constexpr int kLengthBins = 4;
constexpr int kSlopeBins = 3;
constexpr int kBendBins = 3;

/// Keeps the sign, and keeps small differences visible beside large ones.
float squash(float value) { return std::copysign(rough_log2(1 + std::abs(value)), value); }

class ShapeDescriber : public Describer {
 public:
  ShapeDescriber(const Nodes& nodes, bool upright, const Progress& progress)
      : nodes_(nodes), upright_(upright), pyramid_(build_pyramid(nodes, upright ? kLevels : kObjectLevels, progress)) {
    segments_.resize(upright ? kSegmentedLevels : 0);
    tbb::parallel_for(std::size_t{0}, segments_.size(), [&](std::size_t index) {
      segments_[index] = Segments::of(pyramid_[index], kSegmentBlockLevel - static_cast<int>(index));
    });
    std::vector<float> row(2048 + 8 * nodes.attributes.dimension);
    dimension_ = static_cast<int>(describe(0, row.data()) - row.data());
  }

  Features describe_nodes(std::span<const int> nodes) const override {
    Features features = Features::dense(nodes.size(), dimension_);
    for (std::size_t row = 0; row < nodes.size(); ++row) describe(nodes[row], features.row(row));
    return features;
  }

  /// One bin for each mix of length, slope, and the angle between the surfaces at the two ends.
  Features describe_edges(std::span<const Graph::Edge> edges) const override {
    Features features = Features::indicators(edges.size(), kLengthBins * kSlopeBins * kBendBins, 1);
    const std::vector<Shape>& shapes = pyramid_[0].shapes;
    std::ranges::transform(edges, features.positions.begin(), [&](const Graph::Edge& edge) {
      const Vector gap = nodes_.positions[edge.to] - nodes_.positions[edge.from];
      const double squared = gap.squaredNorm();
      const double rise = upright_ ? gap.z() * gap.z() : 0;
      const float alike = std::abs(shapes[edge.from].normal.dot(shapes[edge.to].normal));
      const int length = (squared > 1) + (squared > 2.5) + (squared > 9);
      const int slope = (rise > 0.04 * squared) + (rise > 0.5 * squared);
      const int bend = (alike < 0.98F) + (alike < 0.8F);
      return static_cast<std::uint16_t>((length * kSlopeBins + slope) * kBendBins + bend);
    });
    return features;
  }

 private:
  /// Returns the end of what it wrote.
  float* describe(int node, float* out) const {
    const Vector& position = nodes_.positions[node];
    out = std::copy_n(nodes_.attributes.row(node), nodes_.attributes.dimension, out);
    const auto z = static_cast<float>(position.z());
    int voxel = node;
    for (std::size_t index = 0; index < pyramid_.size(); ++index) {
      const Level& level = pyramid_[index];
      const float per_size = 1.0F / static_cast<float>(1 << index);
      out = describe_shape(level.shapes[voxel], position, per_size, out);
      if (upright_) out = describe_heights(level, level.stacks[voxel], z, out);
      // Attributes change slowly from one level to the next.
      const int skipped = index % 2 == 0 ? 0 : nodes_.attributes.dimension;
      if (upright_) out = std::copy(level.means.row(voxel) + skipped, level.means.row(voxel + 1), out);
      if (index < segments_.size())
        out = describe_segment(segments_[index].segments[segments_[index].of_voxel[voxel]], z, out);
      if (!level.parents.empty()) voxel = level.parents[voxel];
    }
    return out;
  }

  float* describe_shape(const Shape& shape, const Vector& position, float per_size, float* out) const {
    const Eigen::Vector3f offset = (position - shape.mean).cast<float>() * per_size;
    const float above_plane = squash(16 * offset.dot(shape.normal));
    *out++ = squash(shape.count);
    *out++ = squash(16 * per_size * shape.spread[0]);
    *out++ = per_size * shape.spread[1];
    *out++ = per_size * shape.spread[2];
    if (!upright_) {
      *out++ = std::abs(above_plane);
      return out;
    }
    *out++ = above_plane * shape.normal.z();
    *out++ = shape.normal.z();
    *out++ = shape.steepness;
    *out++ = squash(16 * per_size * shape.vertical_spread);
    *out++ = squash(8 * offset.z());
    *out++ = std::abs(above_plane);
    *out++ = offset.head<2>().norm();
    return out;
  }

  static float* describe_heights(const Level& level, const Stack& stack, float z, float* out) {
    const Column& column = level.columns[stack.column];
    for (const float height : {column.low, column.high, column.low_around, column.high_around, column.usual_low,
                               column.usual_high, stack.low, stack.high}) {
      *out++ = squash(2 * (z - height));
    }
    *out++ = squash(column.voxels);
    *out++ = column.columns_around;
    return out;
  }

  static float* describe_segment(const Segments::Segment& segment, float z, float* out) {
    for (const float size :
         {segment.count, z - segment.low, segment.high - z, segment.high - segment.low, segment.width, segment.length})
      *out++ = squash(size);
    *out++ = segment.roughness;
    *out++ = segment.level;
    return out;
  }

  const Nodes& nodes_;
  bool upright_;
  std::vector<Level> pyramid_;
  std::vector<Segments> segments_;
  int dimension_ = 0;
};

}  // namespace

std::unique_ptr<Describer> make_shape_describer(const Nodes& nodes, const CloudModel& model, const Progress& progress) {
  return std::make_unique<ShapeDescriber>(nodes, !model.objects, progress);
}

}  // namespace terracut
