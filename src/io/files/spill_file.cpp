#include "terracut/io/spill_file.hpp"

#include <cstring>

namespace terracut {
namespace {

class DiskSpillFile : public SpillFile {
 public:
  explicit DiskSpillFile(const Path& folder) : folder_(folder) {
    // The draft loses its name at the end of this line, and lasts while it is open.
    file_.open(AtomicFile(folder / ".terracut-scratch").draft(), std::ios::in | std::ios::out | std::ios::binary);
    check();
  }

  void append(std::string_view bytes) override {
    file_.seekp(0, std::ios::end) << bytes << std::flush;
    check();
  }

  void read(std::size_t at, std::span<char> bytes) const override {
    file_.seekg(static_cast<std::streamoff>(at)).read(bytes.data(), std::ssize(bytes));
    check();
  }

 private:
  void check() const {
    if (!file_) throw OutputError("cannot set points aside in {}: {}", folder_.string(), std::strerror(errno));
  }

  Path folder_;
  mutable std::fstream file_;
};

}  // namespace

std::unique_ptr<SpillFile> make_spill_file(const Path& folder) { return std::make_unique<DiskSpillFile>(folder); }

}  // namespace terracut
