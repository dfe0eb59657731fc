#include "terracut/cloud/excerpts.hpp"

#include <algorithm>

#include "terracut/base/error.hpp"
#include "terracut/network/network.hpp"

namespace terracut {
namespace {

constexpr std::size_t kSquares = 24;
/// An even sample of a cloud, which tells how wide a square must be to hold its points.
constexpr std::size_t kSamplePoints = 100'000;

}  // namespace

double Excerpts::Square::distance_to(const Position& position) const {
  return std::max(std::abs(position[0] - middle[0]), std::abs(position[1] - middle[1]));
}

Excerpts::Excerpts(std::uint64_t seed, std::size_t most_points) : seed_(seed), square_points_(most_points / kSquares) {}

std::vector<LabelledCloud> Excerpts::where_needed(std::vector<LabelledCloud> clouds, std::uint64_t seed) {
  std::size_t points = 0;
  bool needed = false;
  for (const auto& [cloud, codes] : clouds) {
    require(codes.size() == cloud.positions.size(), "{} labels for {} points", codes.size(), cloud.positions.size());
    needed |= are_needed(points += codes.size(), codes.size(), !cloud.triangles.empty());
  }
  if (!needed) return clouds;
  Excerpts excerpts(seed);
  const auto reader = [&](std::size_t index) { return [&clouds, index](const auto& visit) { visit(clouds[index]); }; };
  for (std::size_t index = 0; index < clouds.size(); ++index) excerpts.survey(index, reader(index));
  std::vector<LabelledCloud> taken;
  for (std::size_t index = 0; index < clouds.size(); ++index)
    std::ranges::move(excerpts.take(index, reader(index)), std::back_inserter(taken));
  return taken;
}

void Excerpts::survey(std::size_t cloud, const CloudReader& read) {
  Random random(seed_, cloud);
  std::vector<Position> sample;
  std::size_t points = 0;
  // A cloud that turns out to be bad must leave nothing behind.
  std::map<Code, std::vector<Square>> candidates = candidates_;
  read([&](const LabelledCloud& part) {
    for (std::size_t point = 0; point < part.codes.size(); ++point) {
      if (!part.cloud.usable(point)) continue;
      const Position& position = part.cloud.positions[point];
      const std::size_t place = ++points <= kSamplePoints ? points - 1 : random.below(points);
      if (place < kSamplePoints) (place == sample.size() ? sample.emplace_back() : sample[place]) = position;
      if (part.codes[point] == kNoCode) continue;
      std::vector<Square>& best = candidates[part.codes[point]];
      const Square square{random.bits(), cloud, position};
      if (best.size() == kSquares && square.lot > best.back().lot) continue;
      best.insert(std::ranges::upper_bound(best, square.lot, {}, &Square::lot), square);
      best.resize(std::min(best.size(), kSquares));
    }
    if (candidates.size() > kMaxClasses) throw InputError("there are over {} classes", kMaxClasses);
  });

  std::vector<double> distances(sample.size());
  for (auto& [code, squares] : candidates) {
    for (Square& square : squares) {
      if (square.cloud != cloud) continue;
      std::ranges::transform(sample, distances.begin(),
                             [&](const Position& position) { return square.distance_to(position); });
      const auto edge = distances.begin() + std::min(sample.size() - 1, square_points_ * sample.size() / points);
      std::ranges::nth_element(distances, edge);
      square.half_side = points <= square_points_ ? HUGE_VAL : *edge;
    }
  }
  candidates_ = std::move(candidates);
}

std::vector<Excerpts::Square> Excerpts::chosen() const {
  std::vector<Square> squares;
  const auto offer = [&](const Square& square) {
    const auto covers = [&](const Square& other) {
      return other.cloud == square.cloud && other.distance_to(square.middle) <= other.half_side;
    };
    if (std::ranges::none_of(squares, covers)) squares.push_back(square);
  };
  std::vector<Square> all;
  for (std::size_t turn = 0; turn < kSquares; ++turn) {
    // Every class has its first turn, however many there are.
    const bool room = squares.size() < kSquares / 2;
    for (const auto& [code, best] : candidates_) {
      if (turn < best.size()) room ? offer(best[turn]) : all.push_back(best[turn]);
    }
  }
  std::ranges::sort(all, {}, &Square::lot);
  for (const Square& square : all) {
    if (squares.size() < kSquares) offer(square);
  }
  return squares;
}

std::vector<LabelledCloud> Excerpts::take(std::size_t cloud, const CloudReader& read) const {
  std::vector<Square> squares = chosen();
  std::erase_if(squares, [&](const Square& square) { return square.cloud != cloud; });
  std::vector<LabelledCloud> excerpts(squares.size());
  if (squares.empty()) return excerpts;
  read([&](const LabelledCloud& part) {
    std::vector<std::vector<int>> members(squares.size());
    for (int point = 0; point < std::ssize(part.codes); ++point) {
      const auto holds = [&](const Square& square) {
        return square.distance_to(part.cloud.positions[point]) <= square.half_side;
      };
      const auto found = std::ranges::find_if(squares, holds);
      if (found != squares.end() && part.cloud.usable(point)) members[found - squares.begin()].push_back(point);
    }
    for (std::size_t at = 0; at < squares.size(); ++at) excerpts[at].append(part.select(members[at]));
  });
  return excerpts;
}

}  // namespace terracut
