#include "cloud/las/laz.hpp"

#include "terracut/base/error.hpp"

#ifdef TERRACUT_HAS_LASZIP
#include <laszip/laszip_api.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <sstream>

#include "cloud/las/laz_chunks.hpp"
#include "cloud/point_table.hpp"
#include "terracut/base/slot_ring.hpp"

namespace terracut {
namespace {

/// A stream over a front and the bytes that follow it, which std::istringstream would copy.
class ViewStream : private std::streambuf, public std::istream {
 public:
  ViewStream(std::string_view front, std::string_view rest) : std::istream(this), front_(front), rest_(rest) {
    go_to(0);
  }

  std::size_t place() { return tellg(); }
  void end_at(std::size_t end) {
    const std::streamoff here = tellg();
    rest_ = rest_.substr(0, end - front_.size());
    go_to(here);
  }

 private:
  std::streampos go_to(std::streamoff to) {
    if (to < 0 || to > std::ssize(front_) + std::ssize(rest_)) return -1;
    part_start_ = to < std::ssize(front_) ? 0 : std::ssize(front_);
    const std::string_view part = part_start_ == 0 ? front_ : rest_;
    char* start = const_cast<char*>(part.data());
    setg(start, start + (to - part_start_), start + part.size());
    return to;
  }
  int underflow() override {
    if (part_start_ == 0) go_to(std::ssize(front_));
    return gptr() == egptr() ? EOF : static_cast<unsigned char>(*gptr());
  }
  std::streampos seekoff(std::streamoff by, seekdir from, openmode /*mode*/) override {
    return go_to(by + (from == beg   ? 0
                       : from == cur ? part_start_ + (gptr() - eback())
                                     : std::ssize(front_) + std::ssize(rest_)));
  }
  std::streampos seekpos(std::streampos to, openmode /*mode*/) override { return go_to(to); }

  std::string_view front_, rest_;
  std::streamoff part_start_ = 0;
};

class Laszip {
 public:
  Laszip() {
    if (laszip_create(&handle_) != 0) throw std::bad_alloc();
    laszip_get_point_pointer(handle_, &point_);
  }
  Laszip(std::string_view front, std::string_view points) : Laszip() {
    laszip_BOOL compressed = 0;
    check(laszip_open_reader_stream(handle_, in_.emplace(front, points), &compressed));
    close_ = laszip_close_reader;
  }
  /// Reads compressed points, and never past their end.
  Laszip(std::string_view front, const LasContainer& file) : Laszip(front, file.bytes.substr(front.size())) {
    if (file.chunks_end == 0) return;
    if (seek(0) != file.chunks_start) refuse_damaged_laz();
    in_->end_at(file.chunks_end);
  }
  /// Writes points alone. LASzip would drop parts of the header, so we write that ourselves.
  Laszip(std::ostream& out, const LasContainer& file, bool compress) : Laszip() {
    set_format(file);
    check(laszip_open_writer_stream(handle_, out, compress, true));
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
  std::size_t place() { return in_->place(); }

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

}  // namespace

void decompress_laz(const LasContainer& file, const PointsVisitor& visit) {
  if (file.point_count == 0) return;
  check_laz_table(file);
  // Only the start of a chunk can be sought cheaply.
  const bool seekable = file.chunk_points > 0 && kBatchRows % file.chunk_points == 0;
  const std::string front = file.bare_front(true);
  tbb::enumerable_thread_specific<std::unique_ptr<Laszip>> own_readers;
  auto only_reader = std::make_unique<Laszip>(front, file);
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
    if (!reader) reader = std::make_unique<Laszip>(front, file);
    if (seekable) reader->seek(first);
    const std::size_t count = std::min(kBatchRows, file.point_count - first);
    std::ostringstream out;
    Laszip(out, file, false).copy_points(*reader, count);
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

std::string describe_laz(const LasContainer& file) { return Laszip().describe(file); }

/// LASzip takes points only from its own reader, so they are given to one as a LAS file with no records.
void compress_laz(const LasContainer& file, std::ostream& out,
                  const std::function<void(const PointsVisitor&)>& produce) {
  const std::string front = file.bare_front(false);
  try {
    Laszip writer(out, file, true);
    produce([&](std::string_view points, std::size_t /*first*/) {
      Laszip reader(front, points);
      writer.copy_points(reader, points.size() / file.point_size);
      return out.good();
    });
    writer.finish();
  } catch (const InputError&) {
    if (out) throw;  // A full disk is no fault of the input, and whoever owns the stream will name it.
  }
}

}  // namespace terracut

#else

namespace terracut {
namespace {

[[noreturn]] void refuse() {
  throw MissingLibrary("this build cannot read or write LAZ: install LASzip (conda-forge's laszip) and build again");
}

}  // namespace

void decompress_laz(const LasContainer& /*file*/, const PointsVisitor& /*visit*/) { refuse(); }
std::string describe_laz(const LasContainer& /*file*/) { refuse(); }
void compress_laz(const LasContainer& /*file*/, std::ostream& /*out*/,
                  const std::function<void(const PointsVisitor&)>& /*produce*/) {
  refuse();
}

}  // namespace terracut

#endif
