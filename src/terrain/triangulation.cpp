#include "terracut/terrain/triangulation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "terracut/base/error.hpp"
#include "terracut/base/random.hpp"

namespace terracut {
namespace {

/// As far out as the outer triangle can be for the circle test to fit 128 bits.
constexpr std::int32_t kFar = 1 << 28;

int next(int edge) { return edge % 3 == 2 ? edge - 2 : edge + 1; }
int previous(int edge) { return edge % 3 == 0 ? edge + 2 : edge - 1; }

/// Positive if c lies to the left of the line from a to b.
std::int64_t turn(const auto& a, const auto& b, const auto& c) {
  return std::int64_t{b.x - a.x} * (c.y - a.y) - std::int64_t{b.y - a.y} * (c.x - a.x);
}

/// Rounds of ever more points, each in strips that run to and fro. Each point is then inserted near the last, into
/// triangles of about its own size (Amenta, Choi and Rote, 2003).
template <class Site>
std::vector<int> insertion_order(std::span<const Site> sites, const Site& low, int spacing_shift) {
  constexpr int kRounds = 6;
  constexpr std::uint64_t kMask = (1U << 24U) - 1;
  std::vector<std::pair<std::uint64_t, int>> keyed(sites.size());
  for (int at = 0; at < std::ssize(sites); ++at) {
    const int rarity = std::min(kRounds, std::countr_zero(Random::mix(at + 1)) / 4);
    const std::uint64_t strip = std::int64_t{sites[at].y - low.y} >> (spacing_shift + 1 + 2 * rarity);
    const std::uint64_t along = sites[at].x - low.x;
    keyed[at] = {
        static_cast<std::uint64_t>(kRounds - rarity) << 48U | strip << 24U | (strip % 2 == 0 ? along : kMask - along),
        at};
  }
  std::ranges::sort(keyed);
  std::vector<int> order(sites.size());
  std::ranges::transform(keyed, order.begin(), [](const auto& entry) { return entry.second; });
  return order;
}

}  // namespace

Triangulation::Site Triangulation::site_of(float x, float y) {
  return {static_cast<std::int32_t>(x / kStepM + std::copysign(0.5F, x)),
          static_cast<std::int32_t>(y / kStepM + std::copysign(0.5F, y))};
}

Triangulation::Triangulation(std::vector<TerrainPoint> points) : points_(std::move(points)) {
  Site high{};
  for (const TerrainPoint& point : points_) {
    require(std::abs(point.x) <= kExtentM && std::abs(point.y) <= kExtentM, "a point lies too far out to triangulate");
    const Site site = site_of(point.x, point.y);
    if (sites_.empty()) low_ = high = site;
    low_ = {std::min(low_.x, site.x), std::min(low_.y, site.y)};
    high = {std::max(high.x, site.x), std::max(high.y, site.y)};
    sites_.push_back(site);
  }
  const int count = static_cast<int>(points_.size());
  do {
    ++hint_shift_;
    hint_columns_ = ((high.x - low_.x) >> hint_shift_) + 1;
    hint_rows_ = ((high.y - low_.y) >> hint_shift_) + 1;
  } while (std::int64_t{hint_columns_} * hint_rows_ > 2 * std::int64_t{count} + 1);

  const std::vector<int> order = insertion_order<Site>(sites_, low_, hint_shift_);
  sites_.insert(sites_.end(), {{-kFar, -kFar}, {kFar, -kFar}, {0, kFar}});
  starts_ = {count, count + 1, count + 2};
  twins_ = {-1, -1, -1};
  starts_.reserve(6 * sites_.size());
  twins_.reserve(6 * sites_.size());
  std::vector<int> doubtful;
  int near = 0;
  for (const int vertex : order) near = insert(vertex, near, doubtful);
  index();
}

void Triangulation::index() {
  hints_.resize(static_cast<std::size_t>(hint_columns_) * hint_rows_);
  const int half = 1 << (hint_shift_ - 1);
  for (int row = 0, at = 0; row < hint_rows_; ++row) {
    for (int column = 0; column < hint_columns_; ++column, ++at) {
      const int from = column > 0 ? hints_[at - 1] : hints_[std::max(0, at - hint_columns_)];
      hints_[at] = walk(from, {low_.x + (column << hint_shift_) + half, low_.y + (row << hint_shift_) + half});
    }
  }
}

/// Whether the circle around an edge's triangle holds a site that lies across that edge. If the site is on the circle,
/// the greatest of the four counts as just outside the others'.
bool Triangulation::circle_holds(int edge, const Site& site) const {
  const Site& a = start_of(edge);
  const Site& b = start_of(next(edge));
  const Site& c = start_of(previous(edge));
  const auto lifted = [&](const Site& corner) -> __int128_t {
    return std::int64_t{corner.x - site.x} * (corner.x - site.x) +
           std::int64_t{corner.y - site.y} * (corner.y - site.y);
  };
  const __int128_t inside = lifted(a) * turn(site, b, c) + lifted(b) * turn(site, c, a) + lifted(c) * turn(site, a, b);
  return inside != 0 ? inside > 0 : std::max(c, site) < std::max(a, b);
}

/// Returns a half-edge of the triangle that holds the site.
int Triangulation::walk(int edge, const Site& site) const {
  const auto beyond = [&](int side) { return turn(start_of(side), start_of(next(side)), site) < 0; };
  if (beyond(edge)) edge = twins_[edge];
  while (true) {
    if (beyond(next(edge))) {
      edge = twins_[next(edge)];
    } else if (beyond(previous(edge))) {
      edge = twins_[previous(edge)];
    } else {
      return edge;
    }
  }
}

int Triangulation::locate(const Site& site) const {
  const int column = std::clamp((site.x - low_.x) >> hint_shift_, 0, hint_columns_ - 1);
  const int row = std::clamp((site.y - low_.y) >> hint_shift_, 0, hint_rows_ - 1);
  return walk(hints_[row * hint_columns_ + column], site);
}

void Triangulation::pair(int edge, int twin) {
  twins_[edge] = twin;
  if (twin >= 0) twins_[twin] = edge;
}

/// Splits the triangle that holds the vertex in three, and flips edges until all circles are empty (Lawson, 1977).
/// Returns a half-edge near the vertex.
int Triangulation::insert(int vertex, int near, std::vector<int>& doubtful) {
  const Site site = sites_[vertex];
  const int first = walk(near, site) / 3 * 3;
  const auto [a, b, c] = std::array{starts_[first], starts_[first + 1], starts_[first + 2]};
  if (sites_[a] == site || sites_[b] == site || sites_[c] == site) return first;
  const int second = static_cast<int>(starts_.size());
  const int third = second + 3;
  starts_[first + 2] = vertex;
  starts_.insert(starts_.end(), {b, c, vertex, c, a, vertex});
  twins_.resize(starts_.size());
  pair(second, twins_[first + 1]);
  pair(third, twins_[first + 2]);
  pair(first + 1, second + 2);
  pair(second + 1, third + 2);
  pair(third + 1, first + 2);

  doubtful = {first, second, third};
  while (!doubtful.empty()) {
    const int edge = doubtful.back();
    const int twin = twins_[edge];
    if (twin < 0 || !circle_holds(twin, site)) {
      doubtful.pop_back();
      continue;
    }
    const int beyond_twin = twins_[previous(twin)];
    const int beyond_edge = twins_[previous(edge)];
    starts_[edge] = starts_[previous(twin)];
    starts_[twin] = vertex;
    pair(edge, beyond_twin);
    pair(twin, beyond_edge);
    pair(previous(edge), previous(twin));
    doubtful.push_back(next(twin));
  }
  return first;
}

std::vector<Graph::Edge> Triangulation::edges() const {
  std::vector<Graph::Edge> edges;
  edges.reserve(starts_.size() / 2);
  for (int edge = 0; edge < std::ssize(starts_); ++edge) {
    const int from = point_at(edge);
    const int to = point_at(next(edge));
    if (from != kOutside && from < to) edges.push_back({from, to});
  }
  return edges;
}

std::array<int, 3> Triangulation::corners_at(float x, float y) const {
  const int edge = locate(site_of(x, y));
  // The least site comes first, so that rounding in height_at does not depend on the way that the search took.
  const int first =
      std::min({edge, next(edge), previous(edge)}, [&](int a, int b) { return start_of(a) < start_of(b); });
  return {point_at(first), point_at(next(first)), point_at(previous(first))};
}

float Triangulation::height_at(float x, float y, const std::array<int, 3>& corners) const {
  const Site site = site_of(x, y);
  const auto [a, b, c] = corners;
  if (std::min({a, b, c}) != kOutside) {
    const auto rise = [&](int corner, int from, int to) {
      return static_cast<float>(turn(sites_[from], sites_[to], site)) * (points_[corner].z - points_[corners[0]].z);
    };
    return points_[a].z + (rise(b, c, a) + rise(c, a, b)) / static_cast<float>(turn(sites_[a], sites_[b], sites_[c]));
  }
  std::array<int, 3> sorted = corners;
  std::ranges::sort(sorted);
  if (sorted[2] == kOutside) return NAN;
  const TerrainPoint& from = points_[sorted[2]];
  if (sorted[1] == kOutside) return from.z;
  const TerrainPoint& to = points_[sorted[1]];
  const float along = ((x - from.x) * (to.x - from.x) + (y - from.y) * (to.y - from.y)) /
                      ((to.x - from.x) * (to.x - from.x) + (to.y - from.y) * (to.y - from.y));
  return std::lerp(from.z, to.z, std::clamp(along, 0.0F, 1.0F));
}

/// Adds the far corner of each triangle beyond `edge` whose circle holds the site.
void Triangulation::add_rim(int edge, const Site& site, std::vector<int>& neighbours) const {
  constexpr std::size_t kMostNeighbours = 256;
  const int twin = twins_[edge];
  if (twin >= 0 && neighbours.size() < kMostNeighbours && circle_holds(twin, site)) {
    neighbours.push_back(point_at(previous(twin)));
    add_rim(next(twin), site, neighbours);
    add_rim(previous(twin), site, neighbours);
  }
}

void Triangulation::natural_neighbours(float x, float y, std::vector<int>& neighbours) const {
  neighbours.clear();
  const Site site = site_of(x, y);
  const int found = locate(site);
  const std::array sides{found, next(found), previous(found)};
  if (const auto* own = std::ranges::find(sides, site, [&](int edge) { return start_of(edge); }); own != sides.end()) {
    int spoke = *own;
    do {
      neighbours.push_back(point_at(next(spoke)));
      spoke = twins_[previous(spoke)];
    } while (spoke != *own);
  } else {
    for (const int edge : sides) {
      neighbours.push_back(point_at(edge));
      add_rim(edge, site, neighbours);
    }
  }
  std::erase(neighbours, kOutside);
}

}  // namespace terracut
