#include "cloud/las/las_container.hpp"

#include <algorithm>

#include "cloud/las/copc.hpp"
#include "cloud/las/laz.hpp"
#include "cloud/las/laz_chunks.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

constexpr std::string_view kLaszipUser = "laszip encoded";
constexpr std::uint16_t kLaszipId = 22204;
constexpr std::uint16_t kWaveformId = 65535;
constexpr std::size_t kLengthAt = 20;
/// The types of the items that LASzip codes each point format as, less any extra bytes.
constexpr std::string_view kItemsOfFormat[] = {"\6",  "\6\7",   "\6\10",  "\6\7\10", "\6\7\11",  "\6\7\10\11",
                                               "\12", "\12\13", "\12\14", "\12\15",  "\12\14\15"};
constexpr char kBytesItem = 0;
constexpr char kWavePacketItem = 9;
constexpr char kNewBytesItem = 14;

bool has_version(std::string_view header, int minor, std::size_t bytes) {
  return header[las::kVersionMinor] >= minor && header.size() >= bytes;
}
bool has_waveform_start(std::string_view header) { return has_version(header, 3, las::kExtendedStart); }
bool has_extended_fields(std::string_view header) { return has_version(header, 4, las::kNewestHeaderBytes); }

/// Returns where they end.
std::size_t read_records(std::string_view bytes, std::size_t at, std::size_t count, bool extended,
                         std::vector<LasRecord>& records) {
  for (; count > 0; --count) {
    LasRecord record{.extended = extended, .at = at};
    const bool has_header = at <= bytes.size() && bytes.size() - at >= record.header_size();
    const std::uint64_t length = !has_header ? 0
                                 : extended  ? load<std::uint64_t>(bytes, at + kLengthAt)
                                             : load<std::uint16_t>(bytes, at + kLengthAt);
    if (!has_header || length > bytes.size() - at - record.header_size()) {
      throw InputError("the file is cut short or damaged: its header lists more records than it holds");
    }
    record.bytes = bytes.substr(at, record.header_size() + length);
    at += record.bytes.size();
    records.push_back(std::move(record));
  }
  return at;
}

void read_header(std::string_view bytes, LasContainer& file) {
  const std::size_t size = bytes.size() >= las::kOldestHeaderBytes ? load<std::uint16_t>(bytes, las::kHeaderSize) : 0;
  if (size < las::kOldestHeaderBytes || size > bytes.size()) throw InputError("the LAS header is cut short");
  file.header = bytes.substr(0, size);
  const auto format = load<std::uint8_t>(bytes, las::kPointFormat);
  file.compressed = format >= 64;
  file.point_format = format % 64;
  file.point_size = load<std::uint16_t>(bytes, las::kPointSize);
  if (file.point_format >= std::ssize(las::kPointSizes) || file.point_size < las::kPointSizes[file.point_format]) {
    throw InputError("LAS has no point format {} of {} bytes", file.point_format, file.point_size);
  }
  if (has_extended_fields(file.header)) file.point_count = load<std::uint64_t>(bytes, las::kPointCount);
  if (file.point_count == 0) file.point_count = load<std::uint32_t>(bytes, las::kLegacyPointCount);
}

/// LASzip would find these faults only after decompressing all that comes before them, or not at all.
void check_chunks(LasContainer& file, std::size_t points_at) {
  constexpr std::size_t kItemsAt = 34;  // Each has a type, a size and a version.
  const LasRecord* record = file.record(kLaszipUser, kLaszipId);
  if (record == nullptr || record->payload().size() < kItemsAt) throw InputError("the LAZ file has no LASzip record");
  std::string& payload = file.codec = record->payload();
  const std::size_t items = load<std::uint16_t>(payload, kItemsAt - 2);
  if (payload.size() != kItemsAt + 6 * items) throw InputError("the LASzip record is damaged");
  std::string types;
  std::size_t point_size = 0;
  for (std::size_t at = kItemsAt; at < payload.size(); at += 6) {
    types += static_cast<char>(std::min<int>(load<std::uint16_t>(payload, at), 127));
    point_size += load<std::uint16_t>(payload, at + 2);
    // Wave packets have one coding, which lazrs calls version 2 and LASzip knows only as 1.
    if (types.back() == kWavePacketItem) store(payload, at + 4, std::uint16_t{1});
  }
  if (file.point_size > las::kPointSizes[file.point_format] &&
      types.ends_with(file.point_format < 6 ? kBytesItem : kNewBytesItem))
    types.pop_back();
  const bool layered = load<std::uint16_t>(payload, 0) == 3;
  if (point_size != file.point_size || types != kItemsOfFormat[file.point_format] ||
      layered != (file.point_format >= 6)) {
    throw InputError("the LAZ points do not fit the header");
  }
  if (load<std::uint16_t>(payload, 0) < 2 || file.point_count == 0) return;  // The oldest LAZ has no chunks.

  const std::size_t size = file.bytes.size();
  std::uint64_t table_at = size - points_at >= 16 ? load<std::uint64_t>(file.bytes, points_at) : size;
  if (table_at == UINT64_MAX) table_at = load<std::uint64_t>(file.bytes, size - 8);  // It was written to a pipe.
  if (table_at < points_at + 8 || table_at > size - 8)
    throw InputError("the file is cut short: its table of LAZ chunks is missing");
  const std::size_t chunks = load<std::uint32_t>(file.bytes, table_at + 4);
  // LAStools writes 0 for chunks that vary in size.
  if (load<std::uint32_t>(payload, las::kChunkSizeAt) == 0) store(payload, las::kChunkSizeAt, las::kVariableChunks);
  const std::size_t chunk_points = load<std::uint32_t>(payload, las::kChunkSizeAt);
  if (chunks > (table_at - points_at) / file.point_size || file.point_count > chunks * chunk_points) {
    throw InputError("the file is cut short or damaged: its header claims {} points, in {} chunks", file.point_count,
                     chunks);
  }
  if (chunk_points != las::kVariableChunks) file.chunk_points = chunk_points;
  file.chunks_start = points_at + 8;
  file.chunks_end = table_at;
}

}  // namespace

LasRecord LasRecord::plain(std::string_view user, std::uint16_t id, std::string_view payload) {
  LasRecord record;
  record.bytes.resize(record.header_size());
  record.bytes.replace(2, user.size(), user);
  store(record.bytes, 18, id);
  record.set_payload(payload);
  return record;
}

std::string_view LasRecord::user() const {
  const std::string_view padded = std::string_view(bytes).substr(2, 16);
  return padded.substr(0, padded.find('\0'));
}

void LasRecord::set_payload(std::string_view payload) {
  bytes.resize(header_size());
  bytes += payload;
  if (extended) return store(bytes, kLengthAt, std::uint64_t{payload.size()});
  if (payload.size() > UINT16_MAX) throw InputError("a LAS record has no room for another field");
  store(bytes, kLengthAt, static_cast<std::uint16_t>(payload.size()));
}

LasContainer LasContainer::parse(std::string_view bytes) {
  LasContainer file{bytes};
  read_header(bytes, file);
  const std::size_t points_at = load<std::uint32_t>(bytes, las::kPointsOffset);
  if (points_at < file.header.size() || points_at > bytes.size()) {
    throw InputError("the file is cut short or damaged: its points would start at byte {}", points_at);
  }
  const std::size_t records_end = read_records(bytes.substr(0, points_at), file.header.size(),
                                               load<std::uint32_t>(bytes, las::kRecordCount), false, file.records);
  file.padding = bytes.substr(records_end, points_at - records_end);

  std::size_t tail_end = bytes.size();
  if (has_extended_fields(file.header) && load<std::uint32_t>(bytes, las::kExtendedCount) > 0) {
    tail_end = std::max<std::size_t>(points_at, load<std::uint64_t>(bytes, las::kExtendedStart));
    read_records(bytes, tail_end, load<std::uint32_t>(bytes, las::kExtendedCount), true, file.records);
  }
  if (file.compressed) check_chunks(file, points_at);
  if (file.is_copc() && file.chunks_end > 0 && file.point_format >= 6) file.copc_chunks = layered_chunks(file);
  std::erase_if(file.records, [](const LasRecord& record) { return record.user() == kLaszipUser; });

  if (!file.compressed && file.point_count > (tail_end - points_at) / file.point_size) {
    throw InputError("the file is cut short: its header claims {} points, and it holds {}", file.point_count,
                     (tail_end - points_at) / file.point_size);
  }
  const std::size_t waveforms_at =
      has_waveform_start(file.header) ? load<std::uint64_t>(bytes, las::kWaveformStart) : 0;
  const bool waveforms_in_tail = waveforms_at >= points_at && waveforms_at < tail_end;
  const std::size_t tail_at = !file.compressed    ? points_at + file.point_count * file.point_size
                              : waveforms_in_tail ? waveforms_at
                                                  : tail_end;
  file.tail = bytes.substr(tail_at, tail_end - tail_at);
  // A logger that was cut off leaves its header unfinished. Zeros are only padding.
  if (!waveforms_in_tail && file.tail.find_first_not_of('\0') != std::string_view::npos)
    file.uncounted_points = file.tail.size() / file.point_size;
  if (file.point_count == 0 && file.uncounted_points > 0) {
    throw InputError("its header counts no points, but it holds {}: repair the count, as with lasinfo -repair",
                     file.uncounted_points);
  }
  // Until it is written, the header holds the waveforms' place in the tail, counted from 1.
  if (has_waveform_start(file.header)) {
    store(file.header, las::kWaveformStart,
          std::uint64_t{waveforms_in_tail && waveforms_at >= tail_at ? waveforms_at - tail_at + 1 : 0});
  }
  file.points = bytes.substr(points_at, tail_at - points_at);
  return file;
}

const LasRecord* LasContainer::record(std::string_view user, std::uint16_t id) const {
  const auto found =
      std::ranges::find_if(records, [&](const LasRecord& each) { return each.user() == user && each.id() == id; });
  return found == records.end() ? nullptr : &*found;
}

std::string LasContainer::bare_front(bool with_codec) const {
  const bool newest = point_format >= 6 || point_count > UINT32_MAX;
  std::string front(newest ? las::kNewestHeaderBytes : las::kOldestHeaderBytes, '\0');
  front.replace(0, 4, "LASF");
  front[las::kVersionMajor] = 1;
  front[las::kVersionMinor] = newest ? 4 : 2;
  store(front, las::kHeaderSize, static_cast<std::uint16_t>(front.size()));
  store(front, las::kPointFormat, static_cast<std::uint8_t>(point_format + (with_codec ? 128 : 0)));
  store(front, las::kPointSize, static_cast<std::uint16_t>(point_size));
  newest ? store(front, las::kPointCount, std::uint64_t{point_count})
         : store(front, las::kLegacyPointCount, static_cast<std::uint32_t>(point_count));
  for (std::size_t axis = 0; axis < 3; ++axis) store(front, las::kScales + 8 * axis, 1.0);
  if (with_codec) {
    store(front, las::kRecordCount, std::uint32_t{1});
    front += LasRecord::plain(kLaszipUser, kLaszipId, codec).bytes;
    // The points say where their table of chunks is, so they must stay in their place.
    const auto points_at = static_cast<std::size_t>(points.data() - bytes.data());
    if (front.size() > points_at) throw InputError("the LAS header is too short for its point format");
    front.resize(points_at);
  }
  store(front, las::kPointsOffset, static_cast<std::uint32_t>(front.size()));
  return front;
}

void LasContainer::write(std::ostream& out, const std::function<std::vector<LazChunk>()>& write_points) {
  if (compressed) records.push_back(LasRecord::plain(kLaszipUser, kLaszipId, describe_laz(*this)));
  const auto position = [&] { return static_cast<std::uint64_t>(out.tellp()); };
  std::vector<std::size_t> places(records.size());
  const auto write_records = [&](bool extended) {
    std::uint32_t count = 0;
    for (std::size_t index = 0; index < records.size(); ++index) {
      if (records[index].extended != extended) continue;
      places[index] = position();
      out << records[index].bytes;
      ++count;
    }
    return count;
  };
  out << header;
  store(header, las::kRecordCount, write_records(false));
  out << padding;
  store(header, las::kPointsOffset, static_cast<std::uint32_t>(position()));
  store(header, las::kPointSize, static_cast<std::uint16_t>(point_size));
  const std::vector<LazChunk> chunks = write_points();

  std::uint64_t waveforms_at = has_waveform_start(header) ? load<std::uint64_t>(header, las::kWaveformStart) : 0;
  if (waveforms_at > 0) waveforms_at += position() - 1;
  out << tail;
  const std::uint64_t extended_at = position();
  const std::uint32_t extended_count = write_records(true);
  if (const LasRecord* waveforms = record("LASF_Spec", kWaveformId); waveforms != nullptr && waveforms->extended)
    waveforms_at = places[waveforms - records.data()];
  if (has_waveform_start(header)) store(header, las::kWaveformStart, waveforms_at);
  if (has_extended_fields(header) && load<std::uint32_t>(header, las::kExtendedCount) > 0) {
    store(header, las::kExtendedStart, extended_count > 0 ? extended_at : 0);
    store(header, las::kExtendedCount, extended_count);
  }
  if (!out) return;  // Whoever owns the stream will name the cause.

  move_copc_index(*this, chunks, places);
  for (std::size_t index = 0; index < records.size(); ++index) {
    if (records[index].user() == las::kCopcUser)
      out.seekp(static_cast<std::streamoff>(places[index])) << records[index].bytes;
  }
  out.seekp(0) << header;
}

}  // namespace terracut
