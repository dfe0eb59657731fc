#include "outputs/origin.hpp"

#include <algorithm>

#include "common/inputs.hpp"

namespace terracut {
namespace {

/// Two recordings or scans differ nearly everywhere, so a few evenly spread samples tell them apart.
constexpr std::size_t kSampledFiles = 8;
constexpr std::size_t kSamplesPerFile = 8;
constexpr std::size_t kSampleBytes = 8192;

/// FNV-1a, which unlike std::hash is the same in every build.
void add_to_hash(std::string_view bytes, std::uint64_t& hash) {
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001B3U;
}

void add_samples(const Path& path, std::uintmax_t size, std::uint64_t& hash) {
  std::ifstream file(path, std::ios::binary);
  std::string sample(std::min<std::uintmax_t>(size, kSampleBytes), '\0');
  for (std::size_t index = 0; index < kSamplesPerFile; ++index) {
    file.seekg(static_cast<std::streamoff>((size - sample.size()) * index / (kSamplesPerFile - 1)));
    file.read(sample.data(), std::ssize(sample));
    add_to_hash(sample, hash);
  }
}

}  // namespace

Origin Origin::of(std::string command, const Path& input) {
  const std::vector<Path> files =
      std::filesystem::is_directory(input) ? list_files(input, [](const Path&) { return true; }) : std::vector{input};
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (std::size_t index = 0; index < files.size(); ++index) {
    std::error_code unreadable;
    const std::uintmax_t size = std::filesystem::file_size(files[index], unreadable);
    if (unreadable) continue;
    add_to_hash(fmt::format("{} {}", files[index].filename().string(), size), hash);
    if (index % (files.size() / kSampledFiles + 1) == 0) add_samples(files[index], size, hash);
  }
  return {std::move(command), resolved(input).string(), fmt::format("{:016x}", hash)};
}

}  // namespace terracut
