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

/// Pushes all the excess of each of `lines` lines into the next, which is `step` further on, as far as the arcs allow.
/// A deficit moves by pulling. `forward` has the first line's arcs to the second, and `backward` its arcs the other
/// way.
HWY_INLINE void push_lines(Capacity* HWY_RESTRICT excess, Capacity* HWY_RESTRICT forward,
                           Capacity* HWY_RESTRICT backward, int width, int lines, std::ptrdiff_t step) {
  const Tag tag;
  for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(tag))) {
    std::ptrdiff_t at = x;
    auto carried = hn::Load(tag, excess + at);
    for (int line = 0; line < lines; ++line, at += step) {
      const auto along = hn::Load(tag, forward + at);
      const auto against = hn::Load(tag, backward + at + step);
      const auto flow = hn::Min(hn::Max(carried, hn::Neg(against)), along);
      hn::Store(hn::Sub(carried, flow), tag, excess + at);
      hn::Store(hn::Sub(along, flow), tag, forward + at);
      hn::Store(hn::Add(against, flow), tag, backward + at + step);
      carried = hn::Add(hn::Load(tag, excess + at + step), flow);
    }
    hn::Store(carried, tag, excess + at);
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
  const auto copy = [&](std::ptrdiff_t at) HWY_ATTR {
    const auto values = hn::LoadU(tag, source + at);
    hn::StoreU(values, tag, line + at);
    low = hn::Min(low, values);
    high = hn::Max(high, values);
  };
#pragma GCC unroll 4
  for (std::ptrdiff_t x = 0; x < width - lanes; x += lanes) copy(x);
  if (width >= lanes) copy(width - lanes);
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

/// Both sizes are multiples of 8.
HWY_INLINE void transpose(const Capacity* HWY_RESTRICT in, int in_stride, int rows, int columns,
                          Capacity* HWY_RESTRICT out, int out_stride) {
#if HWY_TARGET == HWY_SCALAR
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) out[x * out_stride + y] = in[y * in_stride + x];
  }
#else
  constexpr int kRows = HWY_CAP_GE256 ? 8 : 4;
  const hn::FixedTag<Capacity, kRows> blocks;
  // Four values of a row, and where a vector has room, of the row four further down.
  const auto load_blocks = [&](const Capacity* row) HWY_ATTR {
    const hn::Full128<Capacity> four;
#if HWY_CAP_GE256
    return hn::Combine(blocks, hn::Load(four, row + 4 * in_stride), hn::Load(four, row));
#else
    return hn::Load(four, row);
#endif
  };
  for (int y = 0; y < rows; y += kRows) {
    for (int x = 0; x < columns; x += 4) {
      const Capacity* source = in + y * in_stride + x;
      const auto row0 = load_blocks(source);
      const auto row1 = load_blocks(source + in_stride);
      const auto row2 = load_blocks(source + 2 * in_stride);
      const auto row3 = load_blocks(source + 3 * in_stride);
      const auto even_low = hn::InterleaveLower(blocks, row0, row2);
      const auto odd_low = hn::InterleaveLower(blocks, row1, row3);
      const auto even_high = hn::InterleaveUpper(blocks, row0, row2);
      const auto odd_high = hn::InterleaveUpper(blocks, row1, row3);
      Capacity* target = out + x * out_stride + y;
      hn::Store(hn::InterleaveLower(blocks, even_low, odd_low), blocks, target);
      hn::Store(hn::InterleaveUpper(blocks, even_low, odd_low), blocks, target + out_stride);
      hn::Store(hn::InterleaveLower(blocks, even_high, odd_high), blocks, target + 2 * out_stride);
      hn::Store(hn::InterleaveUpper(blocks, even_high, odd_high), blocks, target + 3 * out_stride);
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
  const int last = size - kSweepLanes;
  push_lines(excess, right, left, kSweepLanes, count - 1, kSweepLanes);
  push_lines(excess + last, left + last, right + last, kSweepLanes, count - 1, -kSweepLanes);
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

void push_rows(const ResidualGrid& grid, int from, int to) {
  // Rows of an image whose width is a power of two compete for the same few cache lines.
  constexpr int kRowsAtOnce = 4;
  const ResidualGrid::Arc arc = to > from ? ResidualGrid::kDown : ResidualGrid::kUp;
  for (int left = std::abs(to - from); left > 0; left -= kRowsAtOnce) {
    const int y = to > from ? to - left : to + left;
    push_lines(grid.row(ResidualGrid::kExcess, y), grid.row(arc, y), grid.row(ResidualGrid::reverse(arc), y),
               grid.stride, std::min(left, kRowsAtOnce), grid.steps[arc]);
  }
}

bool load_and_sweep_down(const GridProblem& problem, const ResidualGrid& grid, Capacity* scratch) {
  for (const int spare : {-1, grid.rows}) load_row(problem, grid, spare);
  for (int top = 0; top < grid.rows; top += kSweepLanes) {
    for (int y = top; y < top + kSweepLanes; ++y) {
      if (!load_row(problem, grid, y)) return false;
    }
    sweep_rows(grid, top, scratch);
    push_rows(grid, std::max(top - 1, 0), top + kSweepLanes - 1);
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

/// Lists the nodes from which the source forest can grow, or reach the other.
void find_frontier(const ResidualGrid grid, int y, const std::int8_t* sides, std::vector<int>& frontier) {
  const Tag tag;
  const hn::Rebind<std::int8_t, Tag> bytes;
  const hn::CappedTag<std::int8_t, kSweepLanes> run;
  const auto zero = hn::Zero(tag);
  const int end = (y + 2) * grid.stride;
  for (int first = end - grid.stride; first < end; first += static_cast<int>(hn::Lanes(run))) {
    // Most nodes lie deep within one forest, which their bytes alone show.
    auto lowest = hn::Set(run, 1);
    for (const int step : grid.steps) lowest = hn::Min(lowest, hn::LoadU(run, sides + first + step));
    if (hn::AllFalse(run, hn::Gt(hn::LoadU(run, sides + first), hn::Max(lowest, hn::Zero(run))))) continue;

    for (int node = first; node < first + static_cast<int>(hn::Lanes(run)); node += static_cast<int>(hn::Lanes(tag))) {
      const auto in_source = [&](int at)
                                 HWY_ATTR { return hn::Gt(hn::PromoteTo(tag, hn::LoadU(bytes, sides + at)), zero); };
      auto outwards = zero;
      for (ResidualGrid::Arc arc = 0; arc < ResidualGrid::kExcess; ++arc)
        outwards = hn::Or(
            outwards, hn::IfThenZeroElse(in_source(grid.head(node, arc)), hn::Load(tag, &grid.capacity(node, arc))));
      const auto open = hn::IfThenElseZero(in_source(node), outwards);
      std::uint8_t mask[8] = {};
      hn::StoreMaskBits(tag, hn::Gt(open, zero), mask);
      for (unsigned lanes = mask[0] | (mask[1] << 8U); lanes != 0; lanes &= lanes - 1) {
        frontier.push_back(node + static_cast<int>(hwy::Num0BitsBelowLS1Bit_Nonzero32(lanes)));
      }
    }
  }
}

void sweep_up_and_seed(const ResidualGrid& grid, Forests forests, std::vector<int>& frontier) {
  push_rows(grid, grid.rows - 1, 0);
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
