#include "sweeps.hpp"

#include <algorithm>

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

/// Copies `width` values and pads them with zeros. Returns whether all lie in [lowest, kMaxCapacity].
HWY_INLINE bool copy_line(const Capacity* source, int width, Capacity lowest, Capacity* line, int stride) {
  const Tag tag;
  const int lanes = static_cast<int>(hn::Lanes(tag));
  for (int x = width / lanes * lanes; x < stride; x += lanes) hn::StoreU(hn::Zero(tag), tag, line + x);
  if (width < lanes) std::copy_n(source, width, line);
  auto low = hn::LoadU(tag, width < lanes ? line : source);
  auto high = low;
  for (int x = 0; x < width && width >= lanes; x += lanes) {
    const int at = std::min(x, width - lanes);
    const auto values = hn::LoadU(tag, source + at);
    hn::StoreU(values, tag, line + at);
    low = hn::Min(low, values);
    high = hn::Max(high, values);
  }
  return hn::AllFalse(tag, hn::Or(hn::Lt(low, hn::Set(tag, lowest)), hn::Gt(high, hn::Set(tag, kMaxCapacity))));
}

void remove_absent_nodes(const GridProblem& problem, const ResidualGrid& grid, int y) {
  const auto present = [&](int x, int row) {
    return x >= 0 && x < problem.width && row >= 0 && row < problem.height &&
           problem.present[row * problem.width + x] != 0;
  };
  for (int x = 0; x < problem.width; ++x) {
    const bool reaches[] = {present(x + 1, y), present(x - 1, y), present(x, y + 1), present(x, y - 1), true};
    for (int plane = 0; plane < ResidualGrid::kPlanes; ++plane)
      grid.row(plane, y)[x] *= reaches[plane] && present(x, y);
  }
}

/// Rows outside the problem become padding.
bool load_row(const GridProblem& problem, const ResidualGrid& grid, int y) {
  const bool inside = y >= 0 && y < problem.height;
  const std::ptrdiff_t start = inside ? std::ptrdiff_t{y} * problem.width : 0;
  const auto copy = [&](int plane, const std::vector<Capacity>& values, int width, Capacity lowest) {
    return copy_line(values.data() + start, inside ? width : 0, lowest, grid.row(plane, y), grid.stride);
  };
  const bool in_range = copy(ResidualGrid::kExcess, problem.excess, problem.width, -kMaxCapacity) &&
                        copy(ResidualGrid::kRight, problem.right, problem.width - 1, 0) &&
                        copy(ResidualGrid::kLeft, problem.left, problem.width, 0) &&
                        copy(ResidualGrid::kDown, problem.down, y + 1 < problem.height ? problem.width : 0, 0) &&
                        copy(ResidualGrid::kUp, problem.up, y > 0 ? problem.width : 0, 0);
  grid.row(ResidualGrid::kLeft, y)[0] = 0;
  if (inside && in_range && !problem.present.empty()) remove_absent_nodes(problem, grid, y);
  return in_range;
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

/// Turns a band of rows on its side, where it can be swept as columns are.
void sweep_rows(const ResidualGrid& grid, int top, Capacity* scratch) {
  const int size = kSweepLanes * grid.stride;
  const int planes[] = {ResidualGrid::kExcess, ResidualGrid::kRight, ResidualGrid::kLeft};
  for (int i = 0; i < 3; ++i) transpose(grid.row(planes[i], top), kSweepLanes, grid.stride, scratch + i * size);
  Capacity* excess = scratch;
  Capacity* right = scratch + size;
  Capacity* left = right + size;
  for (int at = 0, next = kSweepLanes; next < size; at = next, next += kSweepLanes) {
    push_line(excess + at, excess + next, right + at, left + next, kSweepLanes);
  }
  for (int at = size - kSweepLanes; at > 0; at -= kSweepLanes) {
    push_line(excess + at, excess + at - kSweepLanes, left + at, right + at - kSweepLanes, kSweepLanes);
  }
  for (int i = 0; i < 3; ++i) transpose(scratch + i * size, grid.stride, kSweepLanes, grid.row(planes[i], top));
}

void push_row(const ResidualGrid& grid, int from, int to) {
  const ResidualGrid::Arc arc = to > from ? ResidualGrid::kDown : ResidualGrid::kUp;
  push_line(grid.row(ResidualGrid::kExcess, from), grid.row(ResidualGrid::kExcess, to), grid.row(arc, from),
            grid.row(ResidualGrid::reverse(arc), to), grid.stride);
}

bool load_and_sweep_down(const GridProblem& problem, const ResidualGrid& grid, Capacity* scratch) {
  for (const int spare : {-1, grid.rows}) load_row(problem, grid, spare);
  for (int top = 0; top < grid.rows; top += kSweepLanes) {
    for (int y = top; y < top + kSweepLanes; ++y) {
      if (!load_row(problem, grid, y)) return false;
    }
    sweep_rows(grid, top, scratch);
    for (int y = std::max(top, 1); y < top + kSweepLanes; ++y) push_row(grid, y - 1, y);
  }
  return true;
}

void seed_row(const ResidualGrid grid, int y, std::int8_t* forests, std::vector<int>& frontier) {
  const Tag tag;
  const hn::Rebind<std::int8_t, Tag> bytes;
  const auto zero = hn::Zero(tag);
  const auto one = hn::Set(tag, 1);
  const int end = (y + 2) * grid.stride;
  for (int node = end - grid.stride; node < end; node += static_cast<int>(hn::Lanes(tag))) {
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

void sweep_up_and_seed(const ResidualGrid& grid, std::int8_t* forests, std::vector<int>& frontier) {
  // A row is settled once the one above it has pushed on.
  for (int y = grid.rows - 1; y >= -1; --y) {
    if (y > 0) push_row(grid, y, y - 1);
    if (y + 1 < grid.rows) seed_row(grid, y + 1, forests, frontier);
  }
  for (const int spare : {0, grid.rows + 1}) std::fill_n(forests + spare * grid.stride, grid.stride, 0);
}

}  // namespace terracut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace terracut {

HWY_EXPORT(load_and_sweep_down);
HWY_EXPORT(sweep_up_and_seed);

bool load_and_sweep_down(const GridProblem& problem, const ResidualGrid& grid, Capacity* scratch) {
  return HWY_DYNAMIC_DISPATCH(load_and_sweep_down)(problem, grid, scratch);
}

void sweep_up_and_seed(const ResidualGrid& grid, std::int8_t* forests, std::vector<int>& frontier) {
  HWY_DYNAMIC_DISPATCH(sweep_up_and_seed)(grid, forests, frontier);
}

}  // namespace terracut
#endif
