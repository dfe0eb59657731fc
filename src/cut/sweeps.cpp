#include "sweeps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sweeps.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace terracut::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<Capacity, kSweepLanes>;

/// Pushes all the excess of one line of nodes into the next, as far as the arcs allow. A deficit moves by pulling.
HWY_INLINE void push_line(Capacity* from, Capacity* to, Capacity* forward, Capacity* backward, int count) {
  const Tag tag;
  for (int x = 0; x < count; x += static_cast<int>(hn::Lanes(tag))) {
    const auto excess = hn::LoadU(tag, from + x);
    const auto along = hn::LoadU(tag, forward + x);
    const auto against = hn::LoadU(tag, backward + x);
    const auto flow = hn::Min(hn::Max(excess, hn::Neg(against)), along);
    hn::StoreU(hn::Sub(excess, flow), tag, from + x);
    hn::StoreU(hn::Add(hn::LoadU(tag, to + x), flow), tag, to + x);
    hn::StoreU(hn::Sub(along, flow), tag, forward + x);
    hn::StoreU(hn::Add(against, flow), tag, backward + x);
  }
}

/// Pushes through `lines` lines of `count` nodes each, there and back.
HWY_INLINE void push_both_ways(Capacity* excess, Capacity* onward, Capacity* back, int lines, int count) {
  const int last = (lines - 1) * count;
  for (int at = 0; at < last; at += count) {
    push_line(excess + at, excess + at + count, onward + at, back + at + count, count);
  }
  for (int at = last; at > 0; at -= count) {
    push_line(excess + at, excess + at - count, back + at, onward + at - count, count);
  }
}

/// Both sizes are multiples of 4.
HWY_INLINE void transpose(const Capacity* HWY_RESTRICT in, int rows, int columns, Capacity* HWY_RESTRICT out) {
#if HWY_TARGET == HWY_SCALAR
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) out[x * rows + y] = in[y * columns + x];
  }
#else
  const hn::Full128<Capacity> four;
  for (int y = 0; y < rows; y += 4) {
    for (int x = 0; x < columns; x += 4) {
      const Capacity* source = in + y * columns + x;
      const auto row0 = hn::LoadU(four, source);
      const auto row1 = hn::LoadU(four, source + columns);
      const auto row2 = hn::LoadU(four, source + 2 * columns);
      const auto row3 = hn::LoadU(four, source + 3 * columns);
      const auto even_low = hn::InterleaveLower(four, row0, row2);
      const auto odd_low = hn::InterleaveLower(four, row1, row3);
      const auto even_high = hn::InterleaveUpper(four, row0, row2);
      const auto odd_high = hn::InterleaveUpper(four, row1, row3);
      Capacity* target = out + x * rows + y;
      hn::StoreU(hn::InterleaveLower(four, even_low, odd_low), four, target);
      hn::StoreU(hn::InterleaveUpper(four, even_low, odd_low), four, target + rows);
      hn::StoreU(hn::InterleaveLower(four, even_high, odd_high), four, target + 2 * rows);
      hn::StoreU(hn::InterleaveUpper(four, even_high, odd_high), four, target + 3 * rows);
    }
  }
#endif
}

void sweep_columns(const ResidualGrid& grid) {
  push_both_ways(grid.row(ResidualGrid::kExcess, 0), grid.row(ResidualGrid::kDown, 0), grid.row(ResidualGrid::kUp, 0),
                 grid.rows, grid.stride);
}

/// Turns each band of rows on its side, where it can be swept as columns are.
void sweep_rows(const ResidualGrid& grid, Capacity* scratch) {
  const int planes[] = {ResidualGrid::kExcess, ResidualGrid::kRight, ResidualGrid::kLeft};
  Capacity* turned[] = {scratch, scratch + kSweepLanes * grid.stride, scratch + 2 * kSweepLanes * grid.stride};
  for (int y = 0; y < grid.rows; y += kSweepLanes) {
    for (int i = 0; i < 3; ++i) transpose(grid.row(planes[i], y), kSweepLanes, grid.stride, turned[i]);
    push_both_ways(turned[0], turned[1], turned[2], grid.stride, kSweepLanes);
    for (int i = 0; i < 3; ++i) transpose(turned[i], grid.stride, kSweepLanes, grid.row(planes[i], y));
  }
}

void sweep(const ResidualGrid& grid, int rounds, Capacity* scratch) {
  for (int round = 0; round < rounds; ++round) {
    sweep_columns(grid);
    sweep_rows(grid, scratch);
  }
}

void find_frontier(const ResidualGrid& grid, std::int8_t* forests, std::vector<int>& frontier) {
  const Tag tag;
  const hn::Rebind<std::int8_t, Tag> bytes;
  const auto zero = hn::Zero(tag);
  const auto one = hn::Set(tag, 1);
  const int end = (grid.rows + 1) * grid.stride;
  for (int node = grid.stride; node < end; node += static_cast<int>(hn::Lanes(tag))) {
    const auto excess = hn::LoadU(tag, &grid.excess(node));
    hn::StoreU(hn::DemoteTo(bytes, hn::Min(hn::Max(excess, hn::Neg(one)), one)), bytes, forests + node);

    auto can_push = zero;
    auto can_pull = zero;
    for (ResidualGrid::Arc arc = 0; arc < ResidualGrid::kExcess; ++arc) {
      const int next = grid.head(node, arc);
      const auto theirs = hn::LoadU(tag, &grid.excess(next));
      const auto out = hn::LoadU(tag, &grid.capacity(node, arc));
      const auto in = hn::LoadU(tag, &grid.capacity(next, ResidualGrid::reverse(arc)));
      can_push = hn::Or(can_push, hn::IfThenZeroElse(hn::Gt(theirs, zero), out));
      can_pull = hn::Or(can_pull, hn::IfThenZeroElse(hn::Lt(theirs, zero), in));
    }
    const auto open =
        hn::Or(hn::IfThenElseZero(hn::Gt(excess, zero), can_push), hn::IfThenElseZero(hn::Lt(excess, zero), can_pull));
    std::uint8_t mask[8] = {};
    hn::StoreMaskBits(tag, hn::Gt(open, zero), mask);
    for (unsigned lanes = mask[0] | (mask[1] << 8U); lanes != 0; lanes &= lanes - 1) {
      frontier.push_back(node + static_cast<int>(hwy::Num0BitsBelowLS1Bit_Nonzero32(lanes)));
    }
  }
}

}  // namespace terracut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace terracut {

HWY_EXPORT(sweep);
HWY_EXPORT(find_frontier);

void sweep(const ResidualGrid& grid, int rounds, Capacity* scratch) {
  HWY_DYNAMIC_DISPATCH(sweep)(grid, rounds, scratch);
}

void find_frontier(const ResidualGrid& grid, std::int8_t* forests, std::vector<int>& frontier) {
  HWY_DYNAMIC_DISPATCH(find_frontier)(grid, forests, frontier);
}

}  // namespace terracut
#endif
