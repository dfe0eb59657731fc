#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "terracut/base/error.hpp"

namespace terracut {

using Path = std::filesystem::path;

/// Reads up to `limit` bytes. Throws InputError, which names the file.
std::string read_file(const Path& path, std::size_t limit = std::string::npos);

/// A file that appears under its name whole, or not at all. Throws OutputError, which names the file.
class AtomicFile {
 public:
  /// Makes the folders that it needs.
  explicit AtomicFile(Path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  /// Leaves nothing behind unless it was committed.
  ~AtomicFile();

  std::ostream& stream() { return stream_; }
  /// Where the bytes are until then, for another program to write to.
  const Path& draft() const { return draft_; }
  /// With `durable`, it also waits for the disk, so that a power cut leaves the old file or the new one.
  void commit(bool durable = false);

 private:
  Path path_;
  Path draft_;
  std::ofstream stream_;
};

void write_file(const Path& path, std::string_view bytes, bool durable = false);

/// Changes whenever a file is written or replaced. Empty if there is no such file.
std::string stamp_of(const Path& path);

/// The CRC-32 of a file. Throws InputError.
std::uint32_t checksum_of(const Path& path);
std::uint32_t checksum_of_bytes(std::string_view bytes);

std::string lower_case(std::string_view text);
/// In lower case, with its dot.
std::string extension_of(const Path& path);
/// Orders runs of digits by their value, so that 2 comes before 10.
bool naturally_before(std::string_view a, std::string_view b);

/// By their names alone. A folder is within itself.
bool is_within(const Path& path, const Path& folder);

/// The files in a folder that `wanted` accepts, in natural order. Hidden files and folders are passed over, and links
/// are followed.
std::vector<Path> list_files(const Path& folder, bool (*wanted)(const Path&), bool recursive = false);

/// Calls `work`, and puts the file's name before the message of any error that its contents cause.
template <class Work>
auto about_file(const Path& path, Work work) -> decltype(work()) {
  const auto named = [&](const Error& error) {
    const std::string_view message = error.what();
    return message.starts_with(path.string()) ? InputError("{}", message)
                                              : InputError("{}: {}", path.string(), message);
  };
  try {
    return work();
  } catch (const InputError& error) {
    throw named(error);
  } catch (const ArgumentError& error) {
    throw named(error);
  }
}

}  // namespace terracut
