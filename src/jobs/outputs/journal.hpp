#pragma once

#include <map>
#include <optional>

#include "outputs/origin.hpp"

namespace terracut {

/// The hidden record of what terracut has written in a folder. It has one line of JSON for each event, so a kill costs
/// at most the last.
class Journal {
 public:
  struct Entry {
    Origin origin;
    std::uint32_t checksum = 0;
    /// Of the output that this one replaces. An entry is recorded first, so a kill may leave that one in place.
    std::optional<std::uint32_t> replaced_checksum;
    std::string note;  ///< The command's own.
  };

  explicit Journal(Path folder);

  /// Null if there is none.
  const Entry* find(const Path& output) const;
  bool mentions(std::string_view command) const;
  /// These throw OutputError.
  void record(const Path& output, Entry entry);
  void drop_outdated_lines();

  /// JSON holds only UTF-8, and a name need not be that. This is the text that the journal gives back for one.
  static std::string as_recorded(const std::string& text);

 private:
  Path folder_;
  std::map<std::string, Entry> entries_;
  std::size_t lines_ = 0;
};

}  // namespace terracut
