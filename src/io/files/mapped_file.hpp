#pragma once

#include "terracut/io/files.hpp"

namespace terracut {

/// A file's bytes, which are read from the disk as they are used.
class MappedFile {
 public:
  /// Throws InputError, which names the file.
  explicit MappedFile(const Path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {start_, size_}; }
  /// Gives back the memory that reading has taken so far. The bytes stay valid.
  void release() const;

 private:
  char* start_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace terracut
