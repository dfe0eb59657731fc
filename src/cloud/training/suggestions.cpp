#include "terracut/cloud/suggestions.hpp"

#include <algorithm>
#include <cmath>

namespace terracut {

Suggestions::Key Suggestions::key_of(const Position& position) const {
  return {std::floor(position[0] / side_) * side_, std::floor(position[1] / side_) * side_};
}

bool Suggestions::holds(const Square& square, const Position& position) const {
  return key_of(position) == Key(square.west, square.south);
}

void Suggestions::add(const Position& position, Code code, float confidence) {
  Tally& tally = tallies_[key_of(position)];
  ++tally.points;
  tally.doubt += 1 - confidence;
  tally.doubt_by_class[code] += 1 - confidence;
}

double Suggestions::Tally::likeness_to(const Tally& other) const {
  double shared = 0;
  for (const auto& [code, own] : doubt_by_class) {
    const auto found = other.doubt_by_class.find(code);
    if (found != other.doubt_by_class.end()) shared += std::min(own / doubt, found->second / other.doubt);
  }
  return shared;
}

std::vector<Suggestions::Square> Suggestions::choose(std::size_t count) const {
  /// A square loses this share of its worth for each chosen one that is just like it.
  constexpr double kRepeatLoss = 0.5;
  // The root keeps both a few stray points and the densest squares from winning by their counts alone.
  std::vector<std::pair<double, const std::pair<const Key, Tally>*>> offers;
  for (const auto& entry : tallies_) {
    if (entry.second.doubt > 0) offers.emplace_back(entry.second.doubt / std::sqrt(entry.second.points), &entry);
  }
  std::vector<Square> chosen;
  while (chosen.size() < count && !offers.empty()) {
    const auto& best = *std::ranges::max(offers, {}, [](const auto& offer) { return offer.first; }).second;
    chosen.push_back({best.first.first, best.first.second, best.second.doubt / best.second.points});
    std::erase_if(offers, [&](const auto& offer) {
      const Key& key = offer.second->first;
      return std::max(std::abs(key.first - best.first.first), std::abs(key.second - best.first.second)) < 1.5 * side_;
    });
    for (auto& [worth, entry] : offers) worth *= 1 - kRepeatLoss * entry->second.likeness_to(best.second);
  }
  return chosen;
}

}  // namespace terracut
