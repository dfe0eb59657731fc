#include "laz.hpp"

#include "terracut/base/error.hpp"

#ifdef TERRACUT_HAS_LASZIP
#include <laszip/laszip_api.h>

#include <sstream>

namespace terracut {
namespace {

class Laszip {
 public:
  Laszip() {
    if (laszip_create(&handle_) != 0) throw std::bad_alloc();
    laszip_get_point_pointer(handle_, &point_);
  }
  Laszip(const Laszip&) = delete;
  Laszip& operator=(const Laszip&) = delete;
  ~Laszip() {
    if (close_ != nullptr) close_(handle_);
    laszip_destroy(handle_);
  }

  void read_from(std::istream& in) {
    laszip_BOOL compressed = 0;
    check(laszip_open_reader_stream(handle_, in, &compressed));
    close_ = laszip_close_reader;
  }

  /// Writes points alone. LASzip would drop parts of the header, so we write that ourselves.
  void write_to(std::ostream& out, const LasContainer& file, bool compress) {
    set_format(file);
    check(laszip_open_writer_stream(handle_, out, compress, true));
    close_ = laszip_close_writer;
  }

  std::string describe(const LasContainer& file) {
    set_format(file);
    laszip_U8* bytes = nullptr;
    laszip_U32 size = 0;
    check(laszip_create_laszip_vlr(handle_, &bytes, &size));
    return std::string(LasRecord{std::string(bytes, bytes + size)}.payload());
  }

  void copy_points(Laszip& reader, std::size_t count) {
    for (; count > 0; --count) {
      reader.check(laszip_read_point(reader.handle_));
      check(laszip_set_point(handle_, reader.point_));
      check(laszip_write_point(handle_));
    }
    check(std::exchange(close_, nullptr)(handle_));
  }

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

  laszip_POINTER handle_ = nullptr;
  laszip_point* point_ = nullptr;
  laszip_I32 (*close_)(laszip_POINTER) = nullptr;
};

void transcode(std::string bytes, const LasContainer& file, bool compress, std::ostream& out) {
  std::istringstream in(std::move(bytes));
  Laszip reader;
  reader.read_from(in);
  Laszip writer;
  writer.write_to(out, file, compress);
  writer.copy_points(reader, file.point_count);
}

}  // namespace

std::string decompress_laz(std::string bytes, const LasContainer& file) {
  std::ostringstream out;
  if (file.point_count > 0) transcode(std::move(bytes), file, false, out);
  if (out.view().size() != file.point_count * file.point_size) throw InputError("the LAZ points do not fit the header");
  return std::move(out).str();
}

std::string describe_laz(const LasContainer& file) { return Laszip().describe(file); }

/// LASzip takes points only from its own reader, so they are given to one as a LAS file with no records.
void compress_laz(const LasContainer& file, std::ostream& out) {
  std::string bare = file.header;
  store(bare, las::kRecordCount, std::uint32_t{0});
  store(bare, las::kPointsOffset, static_cast<std::uint32_t>(bare.size()));
  store(bare, las::kPointFormat, static_cast<std::uint8_t>(file.point_format));
  store(bare, las::kPointSize, static_cast<std::uint16_t>(file.point_size));
  transcode(std::move(bare) + file.points, file, true, out);
}

}  // namespace terracut

#else

namespace terracut {
namespace {

[[noreturn]] void refuse() {
  throw MissingLibrary("this build cannot read or write LAZ: install LASzip (conda-forge's laszip) and build again");
}

}  // namespace

std::string decompress_laz(std::string /*bytes*/, const LasContainer& /*file*/) { refuse(); }
std::string describe_laz(const LasContainer& /*file*/) { refuse(); }
void compress_laz(const LasContainer& /*file*/, std::ostream& /*out*/) { refuse(); }

}  // namespace terracut

#endif
