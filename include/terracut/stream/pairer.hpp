#pragma once

#include <array>
#include <cmath>
#include <deque>
#include <optional>

namespace terracut {

/// Pairs each image with the partner that is nearest to it in time, such as a right image or a depth image.
/// Each of the two streams must come in order, but they may be out of step with each other.
template <class Item>
class Pairer {
 public:
  /// Wide enough to hold a count of nanoseconds since 1970.
  using Time = long double;
  enum Side { kImage, kPartner };

  struct Options {
    Time tolerance = 0;
    bool partners_are_shared = false;  ///< Whether one partner may serve two images.
    std::size_t most_waiting = SIZE_MAX;
  };

  explicit Pairer(const Options& options) : options_(options) {}

  void add(Side side, Time time, Item item) {
    constexpr Time kJumpBack = 1;  // As when a bag starts again.
    auto& queue = queues_[side];
    if (!queue.empty() && time < queue.back().time - kJumpBack) {
      dropped_ += waiting();
      queues_ = {};
    }
    queue.push_back({time, std::move(item)});
    if (queue.size() > options_.most_waiting) drop(side);
  }

  /// The next image and its partner. When `patient`, it keeps a pair back while a nearer item may still come.
  std::optional<std::pair<Item, Item>> next(bool patient) {
    while (!queues_[kImage].empty() && !queues_[kPartner].empty()) {
      const Side side = queues_[kPartner].front().time < queues_[kImage].front().time ? kPartner : kImage;
      const auto& earlier = queues_[side];
      const Time later = queues_[1 - side].front().time;
      const Time gap = later - earlier.front().time;
      const bool may_yield = side == kPartner || !options_.partners_are_shared;
      if (gap > options_.tolerance || (may_yield && earlier.size() > 1 && std::abs(earlier[1].time - later) < gap)) {
        drop(side);
      } else if (patient && gap > 0 && earlier.size() == 1) {
        break;
      } else {
        return take_pair();
      }
    }
    return std::nullopt;
  }

  std::size_t paired() const { return paired_; }
  std::size_t dropped() const { return dropped_; }
  std::size_t waiting() const { return queues_[kImage].size() + queues_[kPartner].size(); }

 private:
  struct Stamped {
    Time time;
    Item item;
  };

  void drop(Side side) {
    queues_[side].pop_front();
    ++dropped_;
  }

  std::pair<Item, Item> take_pair() {
    std::pair<Item, Item> pair(std::move(queues_[kImage].front().item), queues_[kPartner].front().item);
    queues_[kImage].pop_front();
    if (!options_.partners_are_shared) queues_[kPartner].pop_front();
    ++paired_;
    return pair;
  }

  Options options_;
  std::array<std::deque<Stamped>, 2> queues_;
  std::size_t paired_ = 0;
  std::size_t dropped_ = 0;
};

}  // namespace terracut
