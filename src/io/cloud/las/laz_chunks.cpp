#include "cloud/las/laz_chunks.hpp"

#include <algorithm>

#include "terracut/base/error.hpp"

namespace terracut {
namespace {

constexpr int kFirstLayeredFormat = 6;
constexpr std::size_t kTimeLayer = 8;
/// Of point formats 6 to 10. Each extra byte has one more.
constexpr std::size_t kLayersOfFormat[] = {9, 10, 11, 10, 12};

/// Returns the `size` bytes at `at`, and moves past them.
std::string_view take(std::string_view bytes, std::size_t& at, std::size_t size) {
  if (at > bytes.size() || size > bytes.size() - at) refuse_damaged_laz();
  return bytes.substr(std::exchange(at, at + size), size);
}

/// The first four bytes are a place in a range that ends just below the largest that they can hold.
void check_stream(std::string_view bytes, std::size_t at) {
  if (load<std::uint32_t>(take(bytes, at, 4), 0) == UINT32_MAX) refuse_damaged_laz();
}

/// A run of ones can decode as the last symbol over and over. For a GPS time that means "read another", which no writer
/// repeats, and LASzip does so until its stack overflows.
void check_times(std::string_view stream) {
  if (stream.find(std::string(8, '\xff')) != std::string_view::npos) refuse_damaged_laz();
}

/// After its first point, such a chunk has its number of points, the size of each layer, and the layers.
template <class VisitLayer>
LazChunk walk_layers(const LasContainer& file, std::size_t start, VisitLayer visit) {
  const std::string_view bytes = file.bytes.substr(0, file.chunks_end);
  const std::size_t layers =
      kLayersOfFormat[file.point_format - kFirstLayeredFormat] + file.point_size - las::kPointSizes[file.point_format];
  std::size_t at = start + file.point_size;
  const std::size_t points = load<std::uint32_t>(take(bytes, at, 4), 0);
  const std::string_view sizes = take(bytes, at, 4 * layers);
  for (std::size_t index = 0; index < layers; ++index)
    visit(index, take(bytes, at, load<std::uint32_t>(sizes, 4 * index)));
  return {start, at - start, points};
}

void check_layered_chunks(const LasContainer& file, const StartInTable& start_in_table) {
  std::size_t first = 0;
  for (const LazChunk& chunk : layered_chunks(file)) {
    if (file.chunk_points > 0 && start_in_table(first) != chunk.at) refuse_damaged_laz();
    walk_layers(file, chunk.at, [](std::size_t index, std::string_view layer) {
      if (index == 0 || !layer.empty()) check_stream(layer, 0);  // Only x and y are always coded.
      if (index == kTimeLayer) check_times(layer);
    });
    first += chunk.points;
  }
}

/// Its first point as it is, and then one stream.
void check_plain_chunk(const LasContainer& file, std::string_view chunk) {
  check_stream(chunk, file.point_size);
  check_times(chunk.substr(file.point_size));
}

/// Where they vary in size, only LASzip knows where each starts, so they are checked as one.
void check_plain_chunks(const LasContainer& file, const StartInTable& start_in_table) {
  const std::string_view bytes = file.bytes.substr(0, file.chunks_end);
  std::size_t at = file.chunks_start;
  for (std::size_t next = file.chunk_points; next > 0 && next < file.point_count; next += file.chunk_points)
    check_plain_chunk(file, take(bytes, at, start_in_table(next) - at));
  check_plain_chunk(file, bytes.substr(at));
}

/// An unfinished download or erased flash leaves a blank stretch, far longer than compression gives, which LASzip may
/// decode as wrong points.
void check_no_blanks(std::string_view chunks) {
  constexpr int kBlankBytes = 4096;
  for (const char blank : {'\x00', '\xff'}) {
    if (std::search_n(chunks.begin(), chunks.end(), kBlankBytes, blank) != chunks.end())
      throw InputError("the LAZ data is damaged: part of it is blank, as after an unfinished copy");
  }
}

}  // namespace

void refuse_damaged_laz() { throw InputError("the LAZ data is damaged"); }

std::vector<LazChunk> layered_chunks(const LasContainer& file) {
  std::vector<LazChunk> chunks;
  for (std::size_t left = file.point_count, at = file.chunks_start; left > 0;) {
    LazChunk chunk = walk_layers(file, at, [](std::size_t /*index*/, std::string_view /*layer*/) {});
    chunk.points = std::min(left, file.chunk_points > 0 ? file.chunk_points : chunk.points);
    if (chunk.points == 0) refuse_damaged_laz();
    chunks.push_back(chunk);
    left -= chunk.points;
    at += chunk.bytes;
  }
  return chunks;
}

void check_laz_table(const LasContainer& file) {
  if (file.chunks_end == 0) return;
  check_no_blanks(file.bytes.substr(file.chunks_start, file.chunks_end - file.chunks_start));
  const bool known_version = load<std::uint32_t>(file.bytes, file.chunks_end) == 0;
  if (!known_version) refuse_damaged_laz();
  check_stream(file.bytes, file.chunks_end + 8);
}

void check_laz_chunks(const LasContainer& file, const StartInTable& start_in_table) {
  if (file.chunks_end == 0) return check_plain_chunk(file, file.points);
  (file.point_format >= kFirstLayeredFormat ? check_layered_chunks : check_plain_chunks)(file, start_in_table);
}

}  // namespace terracut
