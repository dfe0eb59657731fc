#include "cloud/las/laz.hpp"

#include "terracut/base/error.hpp"

#ifdef TERRACUT_HAS_LASZIP
#include <laszip/laszip_api.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for_each.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "cloud/las/laz_chunks.hpp"
#include "cloud/las/laz_table.hpp"
#include "cloud/point_table.hpp"
#include "terracut/base/slot_ring.hpp"

namespace terracut {
namespace {

/// A stream over three runs of bytes, one after the other, which std::istringstream would copy.
class ViewStream : private std::streambuf, public std::istream {
 public:
  ViewStream(std::string_view front, std::string_view middle, std::string_view back)
      : std::istream(this), parts_{front, middle, back} {
    go_to(0);
  }

  std::size_t place() { return tellg(); }
  void drop_back() {
    const std::streamoff here = tellg();
    parts_.back() = {};
    go_to(here);
  }

 private:
  std::streamoff size() const { return std::ssize(parts_[0]) + std::ssize(parts_[1]) + std::ssize(parts_[2]); }
  std::streamoff here() const { return part_start_ + (gptr() - eback()); }

  std::streampos go_to(std::streamoff to) {
    if (to < 0 || to > size()) return -1;
    part_start_ = 0;
    std::size_t index = 0;
    for (; index + 1 < parts_.size() && to >= part_start_ + std::ssize(parts_[index]); ++index)
      part_start_ += std::ssize(parts_[index]);
    char* start = const_cast<char*>(parts_[index].data());
    setg(start, start + (to - part_start_), start + parts_[index].size());
    return to;
  }
  int underflow() override {
    go_to(here());
    return gptr() == egptr() ? EOF : static_cast<unsigned char>(*gptr());
  }
  std::streampos seekoff(std::streamoff by, seekdir from, openmode /*mode*/) override {
    return go_to(by + (from == beg ? 0 : from == cur ? here() : size()));
  }
  std::streampos seekpos(std::streampos to, openmode /*mode*/) override { return go_to(to); }

  std::array<std::string_view, 3> parts_;
  std::streamoff part_start_ = 0;
};

class Laszip {
 public:
  Laszip() {
    if (laszip_create(&handle_) != 0) throw std::bad_alloc();
    laszip_get_point_pointer(handle_, &point_);
  }
  Laszip(std::string_view front, std::string_view points, std::string_view table = {}) : Laszip() {
    laszip_BOOL compressed = 0;
    check(laszip_open_reader_stream(handle_, in_.emplace(front, points, table), &compressed));
    close_ = laszip_close_reader;
  }
  /// Reads compressed points, and never past their end.
  Laszip(std::string_view front, const LasContainer& file, std::string_view table)
      : Laszip(front, file.bytes.substr(front.size(), file.chunks_end > 0 ? file.chunks_end - front.size() : SIZE_MAX),
               table) {
    if (file.chunks_end == 0) return;
    if (seek(0) != file.chunks_start) refuse_damaged_laz();
    in_.value().drop_back();
  }
  /// Writes points alone. LASzip would drop parts of the header, so we write that ourselves. It
  /// compresses them unless `chunk_points` is 0.
  Laszip(std::ostream& out, const LasContainer& file, std::size_t chunk_points) : Laszip() {
    set_format(file);
    if (chunk_points > 0) check(laszip_set_chunk_size(handle_, chunk_points));
    check(laszip_open_writer_stream(handle_, out, chunk_points > 0, true));
    close_ = laszip_close_writer;
  }
  Laszip(const Laszip&) = delete;
  Laszip& operator=(const Laszip&) = delete;
  ~Laszip() {
    if (close_ != nullptr) close_(handle_);
    laszip_destroy(handle_);
  }

  std::string describe(const LasContainer& file) {
    set_format(file);
    laszip_U8* bytes = nullptr;
    laszip_U32 size = 0;
    check(laszip_create_laszip_vlr(handle_, &bytes, &size));
    return std::string(LasRecord{std::string(bytes, bytes + size)}.payload());
  }

  /// Takes the first point of a chunk, and returns where the table says that it is.
  std::size_t seek(std::size_t point) {
    check(laszip_seek_point(handle_, static_cast<laszip_I64>(point)));
    return place();
  }
  std::size_t place() { return in_.value().place(); }

  void copy_points(Laszip& reader, std::size_t count) {
    for (; count > 0; --count) {
      reader.check(laszip_read_point(reader.handle_));
      check(laszip_set_point(handle_, reader.point_));
      check(laszip_write_point(handle_));
    }
  }

  void finish() { check(std::exchange(close_, nullptr)(handle_)); }

 private:
  void set_format(const LasContainer& file) {
    check(laszip_set_point_type_and_size(handle_, file.point_format, file.point_size));
  }

  void check(laszip_I32 status) const {
    if (status == 0) return;
    laszip_CHAR* message = nullptr;
    laszip_get_error(handle_, &message);
    const std::string_view detail = message;
    throw InputError("the LAZ data is cut short, damaged, or of an unknown version (LASzip: {})",
                     detail.substr(0, detail.find(" upgrade to")));
  }

  std::optional<ViewStream> in_;
  laszip_POINTER handle_ = nullptr;
  laszip_point* point_ = nullptr;
  laszip_I32 (*close_)(laszip_POINTER) = nullptr;
};

/// LAZ has no checksum, but damaged points seldom take as many bytes as they were given. LASzip checks that only on
/// its way from one chunk into the next.
void check_ends_with_chunk(Laszip& reader, const LasContainer& file, std::size_t end_point) {
  constexpr std::size_t kMostSpareBytes = 8;  // Some writers end with an empty chunk.
  const std::size_t place = reader.place();
  if (end_point < file.point_count ? place != reader.seek(end_point)
                                   : file.point_format < 6 && place + kMostSpareBytes < file.chunks_end)
    refuse_damaged_laz();
}

/// The table of chunks, and then its place, for a file that was written to a pipe. Where layered chunks vary in size,
/// a damaged table would lead LASzip to bytes that we have not checked, so it gets one made from the chunks themselves.
std::string table_for_laszip(const LasContainer& file) {
  if (file.chunks_end == 0) return {};
  const std::size_t most_bytes = 16 * (load<std::uint32_t>(file.bytes, file.chunks_end + 4) + std::size_t{2});
  std::string table = file.point_format >= 6 && file.chunk_points == 0
                          ? encode_laz_table(layered_chunks(file), true)
                          : std::string(file.bytes.substr(file.chunks_end, most_bytes));
  table.append(8, '\0');
  store(table, table.size() - 8, std::uint64_t{file.chunks_end});
  return table;
}

/// Gathers points into chunks, compresses a few at a time on all threads, and writes those in order.
class ChunkWriter {
 public:
  ChunkWriter(const LasContainer& file, std::ostream& out) : file_(file), out_(out), front_(file.bare_front(false)) {}

  void add(std::string_view points) {
    while (!points.empty()) {
      if (room_ == 0) start_chunk();
      const std::string_view part = points.substr(0, room_);
      waiting_.back() += part;
      room_ -= part.size();
      points.remove_prefix(part.size());
    }
  }

  std::vector<LazChunk> finish() {
    write_waiting();
    return chunks_;
  }

 private:
  static constexpr std::size_t kChunksAtOnce = 8;

  void start_chunk() {
    if (waiting_.size() == kChunksAtOnce) write_waiting();
    const std::size_t index = chunks_.size() + waiting_.size();
    room_ = file_.point_size * (file_.copc_chunks.empty() ? kBatchRows : file_.copc_chunks.at(index).points);
    waiting_.emplace_back();
  }

  void write_waiting() {
    const std::size_t first = chunks_.size();
    for (const std::string& points : waiting_) chunks_.push_back({.points = points.size() / file_.point_size});
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for_each(waiting_, [&](std::string& bytes) { bytes = compressed(bytes); }); });
    for (std::size_t index = 0; index < waiting_.size(); ++index) {
      chunks_[first + index].at = out_.tellp();
      chunks_[first + index].bytes = waiting_[index].size();
      out_ << waiting_[index];
    }
    waiting_.clear();
  }

  /// LASzip takes points only from its own reader, so they are given to one as a LAS file with no records. It writes
  /// the place of its table, the chunk, and the table.
  std::string compressed(std::string_view points) const {
    const std::size_t count = points.size() / file_.point_size;
    std::ostringstream out;
    Laszip reader(front_, points);
    Laszip writer(out, file_, count);
    writer.copy_points(reader, count);
    writer.finish();
    return std::string(out.view().substr(8, load<std::uint64_t>(out.view(), 0) - 8));
  }

  const LasContainer& file_;
  std::ostream& out_;
  std::string front_;
  std::vector<std::string> waiting_;
  std::size_t room_ = 0;  ///< Bytes that the last of those still takes.
  std::vector<LazChunk> chunks_;
};

}  // namespace

void decompress_laz(const LasContainer& file, const PointsVisitor& visit) {
  if (file.point_count == 0) return;
  check_laz_table(file);
  // Only the start of a chunk can be sought cheaply.
  const bool seekable = file.chunk_points > 0 && kBatchRows % file.chunk_points == 0;
  const std::string front = file.bare_front(true);
  const std::string table = table_for_laszip(file);
  tbb::enumerable_thread_specific<std::unique_ptr<Laszip>> own_readers;
  auto only_reader = std::make_unique<Laszip>(front, file, table);
  check_laz_chunks(file, [&](std::size_t point) { return only_reader->seek(point); });
  if (file.chunk_points > 0) only_reader->seek(0);
  std::atomic<bool> wanted = true;
  std::size_t next = 0;
  struct Part {
    std::size_t first = 0;
    std::string points;
  };
  constexpr std::size_t kPartsInFlight = 8;
  SlotRing<Part> parts(kPartsInFlight);
  const auto take = [&](tbb::flow_control& control) {
    if (next >= file.point_count || !wanted) control.stop();
    Part* part = parts.next();
    part->first = std::exchange(next, next + kBatchRows);
    return part;
  };
  const auto decode = [&](Part* part) {
    const std::size_t first = part->first;
    std::unique_ptr<Laszip>& reader = seekable ? own_readers.local() : only_reader;
    if (!reader) reader = std::make_unique<Laszip>(front, file, table);
    if (seekable) reader->seek(first);
    const std::size_t count = std::min(kBatchRows, file.point_count - first);
    std::ostringstream out;
    Laszip(out, file, 0).copy_points(*reader, count);
    if (seekable || first + count == file.point_count) check_ends_with_chunk(*reader, file, first + count);
    if (out.view().size() != count * file.point_size) throw InputError("the LAZ points do not fit the header");
    part->points = std::move(out).str();
    return part;
  };
  const auto give = [&](Part* part) { wanted = wanted && visit(std::exchange(part->points, {}), part->first); };
  using tbb::filter_mode;
  tbb::parallel_pipeline(
      parts.size(),
      tbb::make_filter<void, Part*>(filter_mode::serial_in_order, take) &
          tbb::make_filter<Part*, Part*>(seekable ? filter_mode::parallel : filter_mode::serial_in_order, decode) &
          tbb::make_filter<Part*, void>(filter_mode::serial_in_order, give));
}

std::string describe_laz(const LasContainer& file) {
  std::string payload = Laszip().describe(file);
  store(payload, las::kChunkSizeAt, file.copc_chunks.empty() ? std::uint32_t{kBatchRows} : las::kVariableChunks);
  return payload;
}

std::vector<LazChunk> compress_laz(const LasContainer& file, std::ostream& out,
                                   const std::function<void(const PointsVisitor&)>& produce) {
  const std::streampos start = out.tellp();
  std::string table_place(8, '\0');
  out << table_place;
  ChunkWriter writer(file, out);
  produce([&](std::string_view points, std::size_t /*first*/) {
    writer.add(points);
    return out.good();
  });
  std::vector<LazChunk> chunks = writer.finish();
  const std::streampos end = out.tellp();
  store(table_place, 0, static_cast<std::uint64_t>(end));
  out.seekp(start) << table_place;
  out.seekp(end) << encode_laz_table(chunks, !file.copc_chunks.empty());
  return chunks;
}

}  // namespace terracut

#else

namespace terracut {
namespace {

[[noreturn]] void refuse() {
  throw MissingLibrary(
      "this build cannot read or write LAZ: run scripts/setup in terracut's source folder, which gets LASzip, and then "
      "build or pip install from there again");
}

}  // namespace

void decompress_laz(const LasContainer& /*file*/, const PointsVisitor& /*visit*/) { refuse(); }
std::string describe_laz(const LasContainer& /*file*/) { refuse(); }
std::vector<LazChunk> compress_laz(const LasContainer& /*file*/, std::ostream& /*out*/,
                                   const std::function<void(const PointsVisitor&)>& /*produce*/) {
  refuse();
}

}  // namespace terracut

#endif
