#include "terracut/io/files.hpp"

#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "files/mapped_file.hpp"
#include "files/text.hpp"

namespace terracut {
namespace fs = std::filesystem;

namespace {

/// Whether a link `depth` folders below `root` leads to files that a search of `root` finds without it, or in a circle.
bool leads_back(const Path& link, int depth, const Path& root) {
  const Path target = fs::canonical(link);
  for (Path above = link.parent_path(); depth-- >= 0; above = above.parent_path()) {
    if (is_within(fs::canonical(above), target)) return true;
  }
  return is_within(target, fs::canonical(root));
}

}  // namespace

bool is_within(const Path& path, const Path& folder) { return std::ranges::mismatch(folder, path).in1 == folder.end(); }

std::string read_file(const Path& path, std::size_t limit) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) throw InputError("{}: {}", path.string(), error.message());
  std::string bytes(std::min<std::uintmax_t>(size, limit), '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw InputError("{}: {}", path.string(), std::strerror(errno));
  }
  return bytes;
}

AtomicFile::AtomicFile(Path path) : path_(std::move(path)) {
  // Machines that share a folder also share process numbers.
  thread_local std::random_device names;
  std::error_code error;
  if (path_.has_parent_path()) fs::create_directories(path_.parent_path(), error);
  if (error) throw OutputError("cannot write to {}: {}", path_.parent_path().string(), error.message());
  // Renaming would replace a device or a pipe, not write to it.
  if (fs::exists(path_, error) && !fs::is_regular_file(path_, error)) {
    throw OutputError("cannot write {}: it exists, and is not a file", path_.string());
  }
  draft_ = path_.parent_path() / fmt::format(".terracut-{:08x}{:08x}.draft", names(), names());
  stream_.open(draft_, std::ios::binary);
  if (!stream_) throw OutputError("cannot write {}: {}", path_.string(), std::strerror(errno));
}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

void AtomicFile::commit(bool durable) {
  stream_.close();
  bool written = !stream_.fail();
  if (written && durable) {
    const int descriptor = ::open(draft_.c_str(), O_WRONLY | O_CLOEXEC);
    written = descriptor >= 0 && ::fsync(descriptor) == 0;
    if (descriptor >= 0) ::close(descriptor);
  }
  if (!written || std::rename(draft_.c_str(), path_.c_str()) != 0) {
    throw OutputError("cannot write {}: {}", path_.string(), std::strerror(errno));
  }
  draft_.clear();
}

void write_file(const Path& path, std::string_view bytes, bool durable) {
  AtomicFile file(path);
  file.stream() << bytes;
  file.commit(durable);
}

std::string stamp_of(const Path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} {}.{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::uint32_t checksum_of(const Path& path) {
  constexpr std::size_t kStep = 1 << 24;
  const MappedFile file(path);
  std::uint32_t sum = 0;
  for (std::size_t at = 0; at < file.bytes().size(); at += kStep) {
    const std::string_view part = file.bytes().substr(at, kStep);
    sum = libdeflate_crc32(sum, part.data(), part.size());
    file.release();
  }
  return sum;
}

std::uint32_t checksum_of_bytes(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string extension_of(const Path& path) { return lower_case(path.extension().string()); }

bool naturally_before(std::string_view a, std::string_view b) {
  return ::strverscmp(std::string(a).c_str(), std::string(b).c_str()) < 0;
}

std::vector<Path> list_files(const Path& folder, bool (*wanted)(const Path&), bool recursive) {
  std::vector<Path> files;
  try {
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
         entry != end; ++entry) {
      const bool hidden = entry->path().filename().string().starts_with('.');
      if (hidden || !recursive ||
          (entry->is_symlink() && entry->is_directory() && leads_back(entry->path(), entry.depth(), folder)))
        entry.disable_recursion_pending();
      if (!hidden && !entry->is_directory() && wanted(entry->path())) files.push_back(entry->path());
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError("{}: {}", folder.string(), error.code().message());
  }
  // Names that are times in seconds may differ in their number of decimals.
  const auto time_in = [](const Path& file) { return parse<double>(file.stem().native()).value_or(HUGE_VAL); };
  std::ranges::sort(files, [](const Path& a, const Path& b) { return naturally_before(a.native(), b.native()); });
  if (!recursive && std::ranges::all_of(files, [&](const Path& file) { return std::isfinite(time_in(file)); }))
    std::ranges::stable_sort(files, {}, time_in);
  return files;
}

}  // namespace terracut
