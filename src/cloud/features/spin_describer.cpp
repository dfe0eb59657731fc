#include <Eigen/Eigenvalues>

#include "features/describer.hpp"
#include "neighbourhood/point_index.hpp"
#include "neighbourhood/pyramid.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

constexpr int kLevels = 5;
constexpr int kPlaneLevel = 1;
/// A spin image reaches this many voxels from its node.
constexpr double kReach = 10;
/// Its points are thinned to one for each cube of this many voxels.
constexpr double kThinning = 2.5;
constexpr int kRings = 5;
constexpr int kLayers = 10;
constexpr int kBins = kRings * kLayers;
constexpr int kComponents = 12;
constexpr int kPlainFeatures = 7;

using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<const Rows> matrix_of(const Features& features) {
  return {features.values.data(), static_cast<Eigen::Index>(features.rows()), features.dimension};
}

Points thinned(const Points& positions) {
  const Nodes merged = Nodes::of({.points = positions, .anchored = true}, kThinning);
  Points points(merged.size());
  for (std::size_t node = 0; node < positions.size(); ++node) points[merged.cells.of_item[node]] = positions[node];
  return points;
}

/// The features of Anguelov and others (2005).
class SpinDescriber : public Describer {
 public:
  SpinDescriber(const Nodes& nodes, const CloudModel& model, const Progress& progress)
      : nodes_(nodes),
        model_(model),
        pyramid_(build_pyramid(nodes, kLevels, progress)),
        support_(thinned(nodes.positions)),
        index_(support_) {
    require(model.spin_basis.values.empty() || model.spin_basis.values.size() == std::size_t{kBins} * kComponents,
            "the model's spin basis has the wrong size");
  }

  Features describe_nodes(std::span<const int> nodes) const override {
    Features images = Features::dense(nodes.size(), kBins);
    for (std::size_t row = 0; row < nodes.size(); ++row) draw_spin_image(nodes[row], images.row(row));
    if (model_.spin_basis.values.empty()) return images;

    const Eigen::Map<const Eigen::Matrix<float, kComponents, kBins>> basis(model_.spin_basis.values.data());
    Features features = Features::dense(nodes.size(), kPlainFeatures + kComponents);
    for (std::size_t row = 0; row < nodes.size(); ++row) {
      std::ranges::copy(plain_features(nodes[row]), features.row(row));
      Eigen::Map<Eigen::VectorXf>(features.row(row) + kPlainFeatures, kComponents) =
          basis * Eigen::Map<const Eigen::Matrix<float, kBins, 1>>(images.row(row));
    }
    return features;
  }

  /// A constant, so each class has one edge weight.
  Features describe_edges(std::span<const Graph::Edge> edges) const override {
    return Features::indicators(edges.size(), 1, 1);
  }

 private:
  int voxel_at(int node, int level) const {
    for (int index = 0; index < level; ++index) node = pyramid_[index].parents[node];
    return node;
  }
  const Shape& shape_at(int node, int level) const { return pyramid_[level].shapes[voxel_at(node, level)]; }

  /// Planarity, nearness to the ground, and density. An object in any pose has no ground and no level.
  std::array<float, kPlainFeatures> plain_features(int node) const {
    const Shape& shape = shape_at(node, kPlaneLevel);
    const Level& top = pyramid_.back();
    const Column& column = top.columns[top.stacks[voxel_at(node, kLevels - 1)].column];
    const float height = std::abs(static_cast<float>(nodes_.positions[node].z()) - column.usual_low);
    const float upright = model_.objects ? 0 : 1;
    return {(shape.spread[1] - shape.spread[0]) / shape.spread[2],
            shape.spread[0] / shape.spread[2],
            upright * shape.normal.z(),
            upright * std::exp(-height / 2),
            upright * std::exp(-height / 16),
            std::log(shape.count),
            std::log(shape_at(node, kPlaneLevel + 2).count)};
  }

  /// The share of nearby points at each distance from the node's normal, and height along it (Johnson, 1997).
  void draw_spin_image(int node, float* image) const {
    const Vector& centre = nodes_.positions[node];
    Vector normal = shape_at(node, kPlaneLevel).normal.cast<double>();
    if (model_.objects && normal.dot(shape_at(node, kPlaneLevel + 1).mean - centre) > 0) normal = -normal;
    std::array<int, 64> found{};
    float total = 0;
    for (const int other : index_.nearest(centre, found)) {
      const Vector offset = (support_[other] - centre) / kReach;
      if (offset.squaredNorm() >= 1) break;
      const double along = offset.dot(normal);
      const auto ring = static_cast<int>((offset - along * normal).norm() * kRings);
      const auto layer = std::lround((along + 1) / 2 * (kLayers - 1));
      ++image[std::min(ring, kRings - 1) * kLayers + layer];
      ++total;
    }
    for (float& bin : std::span(image, kBins)) bin /= std::max(total, 1.0F);
  }

  const Nodes& nodes_;
  const CloudModel& model_;
  std::vector<Level> pyramid_;
  Points support_;
  PointIndex index_;
};

}  // namespace

std::unique_ptr<Describer> make_spin_describer(const Nodes& nodes, const CloudModel& model, const Progress& progress) {
  return std::make_unique<SpinDescriber>(nodes, model, progress);
}

Features principal_spin_components(const Features& spin_images) {
  const Rows centred = matrix_of(spin_images).rowwise() - matrix_of(spin_images).colwise().mean();
  const Eigen::MatrixXf scatter = centred.transpose().lazyProduct(centred);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver(scatter);
  Features basis = Features::dense(kBins, kComponents);
  Eigen::Map<Rows>(basis.values.data(), kBins, kComponents) = solver.eigenvectors().rightCols(kComponents);
  return basis;
}

}  // namespace terracut
