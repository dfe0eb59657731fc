#pragma once

#include <mutex>
#include <set>

#include "outputs/folder_lock.hpp"
#include "outputs/journal.hpp"

namespace terracut {

/// The one way in which commands write their results. Its rule: a file is replaced only if terracut wrote that very
/// content, from the same input. A user's own file, or a result that was edited, is refused. A result of another input
/// is set aside, in earlier-1, earlier-2 and so on.
///
/// Before any work, protect the inputs, reserve and claim each output, and call make_room(). Then write() the outputs,
/// or publish() their drafts, from any thread. Every member may throw OutputError.
class OutputFolder {
 public:
  /// Waits for any other command that writes there. `progress` must outlive it.
  OutputFolder(Path folder, const Progress& progress);
  ~OutputFolder();

  const Path& path() const { return folder_; }

  /// For a folder, all that is directly in it.
  void protect(const Path& input);
  /// Refuses an output that is an input, cannot be written, or is reserved already. `source` is what it is made from.
  void reserve(const Path& output, const Path& source);
  /// Applies the rule to what is there now.
  void claim(const Path& output, const Origin& origin);
  /// The same for a subfolder, whose files with the stems that `may_write` accepts may be replaced. It is set aside
  /// whole, so that the frames of two recordings never mix.
  void claim_subfolder(const Path& subfolder, const Origin& origin,
                       const std::function<bool(const std::string&)>& may_write);
  /// For a file or subfolder that is not to be written. It is set aside if it holds results of an input that has since
  /// been replaced by another at the same path.
  void claim_outdated(const Path& place, const Origin& origin);
  /// Sets aside what the claims found in the way.
  void make_room();

  void write(const Path& output, std::string_view bytes, const Origin& origin);
  /// Where to write an output that needs a path. Drafts keep their names and their places among each other.
  Path draft_of(const Path& output) const;
  /// Moves the finished draft into place, and records the note with it.
  void publish(const Path& output, const Origin& origin, std::string note = {});

  /// What was recorded for an output, if it is still there, whether or not it was edited since.
  std::optional<Journal::Entry> record_of(const Path& output) const;

 private:
  enum class Standing { kVacant, kOwn, kOfAnotherInput };

  /// Throws for a file that is not as terracut wrote it.
  Standing standing_of(const Path& output, const Origin& origin);
  std::uint32_t checksum_now(const Path& output);
  void record(const Path& output, const Origin& origin, std::uint32_t checksum, std::string note);

  Path folder_;
  const Progress& progress_;
  FolderLock lock_;
  Journal journal_;
  Path drafts_;
  std::set<Path> inputs_, writable_, in_the_way_;
  std::map<Path, Path> source_of_;
  /// The stamp and the checksum of each file that was read, to spare reading it again.
  std::map<Path, std::pair<std::string, std::uint32_t>> checksums_;
  mutable std::mutex mutex_;
};

[[noreturn]] void refuse_to_replace(const Path& output, std::string_view because);

}  // namespace terracut
