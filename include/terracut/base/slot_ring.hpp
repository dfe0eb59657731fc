#pragma once

#include <cstddef>
#include <vector>

namespace terracut {

/// Owns the items that are on their way through a tbb::parallel_pipeline, which passes pointers to them.
/// The pipeline would leak any items that it owned itself, if a stage threw.
///
/// Run the pipeline with size() tokens, and make its first and last stages serial_in_order. A slot is then free again
/// by the time that next() comes round to it.
template <class Item>
class SlotRing {
 public:
  explicit SlotRing(std::size_t size) : slots_(size) {}

  std::size_t size() const { return slots_.size(); }
  Item* next() { return &slots_[taken_++ % slots_.size()]; }

 private:
  std::vector<Item> slots_;
  std::size_t taken_ = 0;
};

}  // namespace terracut
