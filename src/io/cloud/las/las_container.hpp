#pragma once

#include <functional>
#include <ostream>
#include <vector>

#include "files/values.hpp"

namespace terracut {

/// Where things are in a LAS header (ASPRS LAS 1.4 R15, table 3).
namespace las {
inline constexpr std::size_t kVersionMajor = 24;
inline constexpr std::size_t kVersionMinor = 25;
inline constexpr std::size_t kHeaderSize = 94;
inline constexpr std::size_t kPointsOffset = 96;
inline constexpr std::size_t kRecordCount = 100;
inline constexpr std::size_t kPointFormat = 104;
inline constexpr std::size_t kPointSize = 105;
inline constexpr std::size_t kLegacyPointCount = 107;
inline constexpr std::size_t kScales = 131;
inline constexpr std::size_t kOffsets = 155;
inline constexpr std::size_t kBounds = 179;  ///< The most and the least x, then y, then z.
inline constexpr std::size_t kWaveformStart = 227;
inline constexpr std::size_t kExtendedStart = 235;
inline constexpr std::size_t kExtendedCount = 243;
inline constexpr std::size_t kPointCount = 247;
inline constexpr std::size_t kOldestHeaderBytes = 227;
inline constexpr std::size_t kNewestHeaderBytes = 375;
/// Of each point format, without extra bytes.
inline constexpr std::size_t kPointSizes[] = {20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67};
/// In the LASzip record: the number of points in a chunk.
inline constexpr std::size_t kChunkSizeAt = 12;
inline constexpr std::uint32_t kVariableChunks = UINT32_MAX;
inline constexpr std::string_view kCopcUser = "copc";
inline constexpr std::uint16_t kCopcInfoId = 1;
}  // namespace las

/// Points that are compressed together.
struct LazChunk {
  std::size_t at = 0;
  std::size_t bytes = 0;
  std::size_t points = 0;
};

/// A variable-length record, plain or extended, with its own header.
struct LasRecord {
  std::string bytes;
  bool extended = false;
  std::size_t at = 0;  ///< In the file that it was read from.

  static LasRecord plain(std::string_view user, std::uint16_t id, std::string_view payload);
  std::size_t header_size() const { return extended ? 60 : 54; }
  std::string_view payload() const { return std::string_view(bytes).substr(header_size()); }
  std::string_view user() const;
  std::uint16_t id() const { return load<std::uint16_t>(bytes, 18); }
  void set_payload(std::string_view payload);
};

/// A LAS or LAZ file in its parts, over bytes that must outlive it. Records that only describe the encoding are left
/// out.
struct LasContainer {
  std::string_view bytes;
  std::string header;
  std::vector<LasRecord> records;  ///< The plain ones, then the extended ones.
  std::string_view padding;        ///< Between the plain records and the points.
  std::string_view points;         ///< As they are stored.
  std::string_view tail;           ///< After the points, and no extended record: the waveforms of LAS 1.3, for one.
  std::size_t point_count = 0;
  std::size_t uncounted_points = 0;  ///< As many as would fit in a tail that is nothing else.
  std::size_t point_size = 0;
  int point_format = 0;
  bool compressed = false;
  std::size_t chunk_points = 0;       ///< 0 unless it is compressed in chunks of one size.
  std::size_t chunks_start = 0;       ///< In `bytes`.
  std::size_t chunks_end = 0;         ///< Their table starts there. 0 if there are no chunks.
  std::string codec;                  ///< The payload of its LASzip record.
  std::vector<LazChunk> copc_chunks;  ///< A copy must keep them. Empty unless it is COPC.

  /// Throws InputError.
  static LasContainer parse(std::string_view bytes);
  const LasRecord* record(std::string_view user, std::uint16_t id) const;
  bool is_copc() const { return record(las::kCopcUser, las::kCopcInfoId) != nullptr; }
  /// The least that LASzip needs before the points. It is not safe to give it a header that may be damaged.
  std::string bare_front(bool with_codec) const;
  /// Writes all that surrounds the points, and calls `write_points` in their place, which returns its chunks if
  /// it has any. A COPC index is changed to fit those, so this can be called only once.
  void write(std::ostream& out, const std::function<std::vector<LazChunk>()>& write_points);
};

}  // namespace terracut
