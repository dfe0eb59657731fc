#include "files/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace terracut {

MappedFile::MappedFile(const Path& path) {
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error) throw InputError("{}: {}", path.string(), error.message());
  if (size_ == 0) return;
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* start = descriptor < 0 ? MAP_FAILED : ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int cause = errno;
  if (descriptor >= 0) ::close(descriptor);
  if (start == MAP_FAILED) throw InputError("{}: {}", path.string(), std::strerror(cause));
  start_ = static_cast<char*>(start);
}

MappedFile::~MappedFile() {
  if (start_ != nullptr) ::munmap(start_, size_);
}

void MappedFile::release() const {
  if (start_ != nullptr) ::madvise(start_, size_, MADV_DONTNEED);
}

}  // namespace terracut
