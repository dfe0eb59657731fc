#include "neighbourhood/point_index.hpp"

#include <nanoflann.hpp>

namespace terracut {

struct PointIndex::Tree {
  const Points& points;

  std::size_t kdtree_get_point_count() const { return points.size(); }
  double kdtree_get_pt(std::size_t point, std::size_t axis) const { return points[point].data()[axis]; }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }

  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Tree>, Tree, 3> index{3, *this, {16}};
};

PointIndex::PointIndex(const Points& points) : tree_(new Tree{points}) {}
PointIndex::~PointIndex() = default;

std::span<int> PointIndex::nearest(const Vector& query, std::span<int> found) const {
  double distances[kMostNeighbours];
  const std::size_t wanted = std::min(found.size(), kMostNeighbours);
  return found.first(
      tree_->index.knnSearch(query.data(), wanted, reinterpret_cast<std::uint32_t*>(found.data()), distances));
}

}  // namespace terracut
