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
template <bool kOftenEmpty = false>
HWY_INLINE void push_line(Capacity* from, Capacity* to, Capacity* forward, Capacity* backward, int count) {
  const Tag tag;
  for (int x = 0; x < count; x += static_cast<int>(hn::Lanes(tag))) {
    const auto excess = hn::LoadU(tag, from + x);
    if (kOftenEmpty && hn::AllTrue(tag, hn::Eq(excess, hn::Zero(tag)))) continue;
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
HWY_INLINE void transpose(const Capacity* HWY_RESTRICT in, int in_stride, int rows, int columns,
                          Capacity* HWY_RESTRICT out, int out_stride) {
#if HWY_TARGET == HWY_SCALAR
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) out[x * out_stride + y] = in[y * in_stride + x];
  }
#else
  const hn::Full128<Capacity> four;
  for (int y = 0; y < rows; y += 4) {
    for (int x = 0; x < columns; x += 4) {
      const Capacity* source = in + y * in_stride + x;
      const auto row0 = hn::LoadU(four, source);
      const auto row1 = hn::LoadU(four, source + in_stride);
      const auto row2 = hn::LoadU(four, source + 2 * in_stride);
      const auto row3 = hn::LoadU(four, source + 3 * in_stride);
      const auto even_low = hn::InterleaveLower(four, row0, row2);
      const auto odd_low = hn::InterleaveLower(four, row1, row3);
      const auto even_high = hn::InterleaveUpper(four, row0, row2);
      const auto odd_high = hn::InterleaveUpper(four, row1, row3);
      Capacity* target = out + x * out_stride + y;
      hn::StoreU(hn::InterleaveLower(four, even_low, odd_low), four, target);
      hn::StoreU(hn::InterleaveUpper(four, even_low, odd_low), four, target + out_stride);
      hn::StoreU(hn::InterleaveLower(four, even_high, odd_high), four, target + 2 * out_stride);
      hn::StoreU(hn::InterleaveUpper(four, even_high, odd_high), four, target + 3 * out_stride);
    }
  }
#endif
}

/// Turns some columns of a band of rows on their side, where they can be swept as columns are.
void sweep_part(const ResidualGrid& grid, int top, int first, int count, Capacity* scratch) {
  const int size = kSweepLanes * count;
  const int planes[] = {ResidualGrid::kExcess, ResidualGrid::kRight, ResidualGrid::kLeft};
  for (int i = 0; i < 3; ++i)
    transpose(grid.row(planes[i], top) + first, grid.stride, kSweepLanes, count, scratch + i * size, kSweepLanes);
  Capacity* excess = scratch;
  Capacity* right = scratch + size;
  Capacity* left = right + size;
  for (int at = 0, next = kSweepLanes; next < size; at = next, next += kSweepLanes) {
    push_line(excess + at, excess + next, right + at, left + next, kSweepLanes);
  }
  for (int at = size - kSweepLanes; at > 0; at -= kSweepLanes) {
    push_line(excess + at, excess + at - kSweepLanes, left + at, right + at - kSweepLanes, kSweepLanes);
  }
  for (int i = 0; i < 3; ++i)
    transpose(scratch + i * size, kSweepLanes, count, kSweepLanes, grid.row(planes[i], top) + first, grid.stride);
}

/// Whether, in every other row of a square, some arc joins a deficit to a node with none.
HWY_INLINE bool has_opposites(const ResidualGrid& grid, int top, int first) {
  const Tag tag;
  auto arcs = hn::Zero(tag);
  for (int y = top; y < top + kSweepLanes; y += 2) {
    const Capacity* excess = grid.row(ResidualGrid::kExcess, y) + first;
    for (int x = 0; x < kSweepLanes; x += static_cast<int>(hn::Lanes(tag))) {
      const auto differ = hn::ShiftRight<31>(hn::Xor(hn::LoadU(tag, excess + x), hn::LoadU(tag, excess + x - 1)));
      arcs = hn::Or(arcs, hn::And(differ, hn::LoadU(tag, grid.row(ResidualGrid::kLeft, y) + first + x)));
    }
  }
  return !hn::AllTrue(tag, hn::Eq(arcs, hn::Zero(tag)));
}

/// Sweeps a band of rows where there is something to cancel. Elsewhere, turning it would cost more than it saves.
void sweep_rows(const ResidualGrid& grid, int top, Capacity* scratch) {
  for (int first = 0, end = 0; first < grid.stride; first = end += kSweepLanes) {
    while (end < grid.stride && has_opposites(grid, top, end)) end += kSweepLanes;
    if (end > first) sweep_part(grid, top, first, end - first, scratch);
  }
}

void push_row(const ResidualGrid& grid, int from, int to) {
  const ResidualGrid::Arc arc = to > from ? ResidualGrid::kDown : ResidualGrid::kUp;
  push_line<true>(grid.row(ResidualGrid::kExcess, from), grid.row(ResidualGrid::kExcess, to), grid.row(arc, from),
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

/// Sets each node's forest to the sign of its excess. One with none joins the forest above it, where an arc allows.
void plant_row(const ResidualGrid grid, int y, const Forests forests) {
  const Tag tag;
  const hn::Rebind<std::int8_t, Tag> bytes;
  const auto zero = hn::Zero(tag);
  const auto one = hn::Set(tag, 1);
  const int end = (y + 2) * grid.stride;
  for (int node = end - grid.stride; node < end; node += static_cast<int>(hn::Lanes(tag))) {
    auto side = hn::Min(hn::Max(hn::LoadU(tag, &grid.excess(node)), hn::Neg(one)), one);
    if (!hn::AllFalse(tag, hn::Eq(side, zero))) {
      const auto above = hn::PromoteTo(tag, hn::LoadU(bytes, forests.sides + node - grid.stride));
      const auto arc =
          hn::IfThenElse(hn::Gt(above, zero), hn::LoadU(tag, &grid.capacity(node - grid.stride, ResidualGrid::kDown)),
                         hn::LoadU(tag, &grid.capacity(node, ResidualGrid::kUp)));
      const auto joins = hn::And(hn::Eq(side, zero), hn::Gt(arc, zero));
      side = hn::IfThenElse(joins, above, side);
      // All bits set mark a root.
      hn::StoreU(hn::DemoteTo(bytes, hn::IfThenElse(joins, hn::Set(tag, ResidualGrid::kUp), hn::Neg(one))), bytes,
                 reinterpret_cast<std::int8_t*>(forests.parents + node));
    }
    hn::StoreU(hn::DemoteTo(bytes, side), bytes, forests.sides + node);
  }
}

/// Lists the nodes from which a forest can grow, or reach the other.
void find_frontier(const ResidualGrid grid, int y, const std::int8_t* sides, std::vector<int>& frontier) {
  const Tag tag;
  const hn::Rebind<std::int8_t, Tag> bytes;
  const hn::CappedTag<std::int8_t, kSweepLanes> run;
  const auto zero = hn::Zero(tag);
  const int end = (y + 2) * grid.stride;
  for (int first = end - grid.stride; first < end; first += static_cast<int>(hn::Lanes(run))) {
    // Most nodes lie deep within one forest, which their bytes alone show.
    auto unlike = hn::Zero(run);
    for (const int step : grid.steps)
      unlike = hn::Or(unlike, hn::Xor(hn::LoadU(run, sides + first), hn::LoadU(run, sides + first + step)));
    if (hn::AllTrue(run, hn::Eq(unlike, hn::Zero(run)))) continue;

    for (int node = first; node < first + static_cast<int>(hn::Lanes(run)); node += static_cast<int>(hn::Lanes(tag))) {
      const auto own = hn::PromoteTo(tag, hn::LoadU(bytes, sides + node));
      auto can_push = zero;
      auto can_pull = zero;
      for (ResidualGrid::Arc arc = 0; arc < ResidualGrid::kExcess; ++arc) {
        const int next = grid.head(node, arc);
        const auto theirs = hn::PromoteTo(tag, hn::LoadU(bytes, sides + next));
        can_push =
            hn::Or(can_push, hn::IfThenZeroElse(hn::Gt(theirs, zero), hn::LoadU(tag, &grid.capacity(node, arc))));
        can_pull = hn::Or(
            can_pull,
            hn::IfThenZeroElse(hn::Lt(theirs, zero), hn::LoadU(tag, &grid.capacity(next, ResidualGrid::reverse(arc)))));
      }
      const auto open =
          hn::Or(hn::IfThenElseZero(hn::Gt(own, zero), can_push), hn::IfThenElseZero(hn::Lt(own, zero), can_pull));
      std::uint8_t mask[8] = {};
      hn::StoreMaskBits(tag, hn::Gt(open, zero), mask);
      for (unsigned lanes = mask[0] | (mask[1] << 8U); lanes != 0; lanes &= lanes - 1) {
        frontier.push_back(node + static_cast<int>(hwy::Num0BitsBelowLS1Bit_Nonzero32(lanes)));
      }
    }
  }
}

void sweep_up_and_seed(const ResidualGrid& grid, Forests forests, std::vector<int>& frontier) {
  for (int y = grid.rows - 1; y > 0; --y) push_row(grid, y, y - 1);
  for (const int spare : {0, grid.rows + 1}) std::fill_n(forests.sides + spare * grid.stride, grid.stride, 0);
  for (int y = 0; y <= grid.rows; ++y) {
    if (y < grid.rows) plant_row(grid, y, forests);
    if (y > 0) find_frontier(grid, y - 1, forests.sides, frontier);
  }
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

void sweep_up_and_seed(const ResidualGrid& grid, Forests forests, std::vector<int>& frontier) {
  HWY_DYNAMIC_DISPATCH(sweep_up_and_seed)(grid, forests, frontier);
}

}  // namespace terracut
#endif
