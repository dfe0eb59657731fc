#include "outputs/output_folder.hpp"

#include <random>

#include "common/inputs.hpp"

namespace terracut {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kDraftsPrefix = ".terracut-drafts-";

bool holds_something(const Path& file) { return fs::exists(file) && !fs::is_empty(file); }

Origin as_recorded(Origin origin) {
  origin.input = Journal::as_recorded(origin.input);
  return origin;
}

/// Within one disk or across two, the file appears whole or not at all.
void move_file(const Path& from, const Path& to) {
  std::error_code error;
  fs::create_directories(to.parent_path(), error);
  fs::rename(from, to, error);
  if (error == std::errc::cross_device_link && fs::is_regular_file(from)) {
    AtomicFile copy(to);
    copy.stream() << std::ifstream(from, std::ios::binary).rdbuf();
    copy.commit();
    fs::remove(from, error);
  }
  if (error) throw OutputError("cannot write {}: {}", to.string(), error.message());
}

}  // namespace

OutputFolder::OutputFolder(Path folder, const Progress& progress)
    : folder_(std::move(folder)),
      progress_(progress),
      lock_(folder_, progress),
      journal_(folder_),
      drafts_(folder_ / fmt::format("{}{:08x}", kDraftsPrefix, std::random_device()())) {
  journal_.drop_outdated_lines();
  // Any other drafts are those of a command that was killed.
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
    if (entry.path().filename().string().starts_with(kDraftsPrefix)) fs::remove_all(entry, ignored);
  }
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  fs::remove_all(drafts_, ignored);
}

void OutputFolder::protect(const Path& input) { inputs_.insert(resolved(input)); }

void OutputFolder::reserve(const Path& output, const Path& source) {
  const Path real = resolved(output);
  if (inputs_.contains(real) || inputs_.contains(real.parent_path()))
    throw OutputError("{} would overwrite an input: choose another output", output.string());
  if (const auto [other, fresh] = source_of_.emplace(real, source); !fresh) {
    throw OutputError("{} and {} would both be written to {}", other->second.string(), source.string(),
                      output.string());
  }
  if (writable_.insert(real.parent_path()).second || fs::is_directory(real)) const AtomicFile trial(output);
}

void OutputFolder::claim(const Path& output, const Origin& origin) {
  if (standing_of(output, origin) == Standing::kOfAnotherInput) in_the_way_.insert(output);
}

void OutputFolder::claim_subfolder(const Path& subfolder, const Origin& origin,
                                   const std::function<bool(const std::string&)>& may_write) {
  reserve(subfolder / "*", origin.input);
  claim_outdated(subfolder, origin);
  // Other names may be those of another part of this recording, which belong here.
  for (const Path& file : list_files(subfolder, [](const Path&) { return true; })) {
    progress_.check();
    if (may_write(file.stem().string()) && standing_of(file, origin) == Standing::kOfAnotherInput)
      in_the_way_.insert(subfolder);
  }
}

void OutputFolder::claim_outdated(const Path& place, const Origin& origin) {
  if (!fs::exists(place)) return;
  const Origin own = as_recorded(origin);
  for (const Path& file :
       fs::is_directory(place) ? list_files(place, [](const Path&) { return true; }) : std::vector{place}) {
    const Journal::Entry* entry = journal_.find(file);
    if (entry != nullptr && entry->origin.input == own.input && entry->origin != own) in_the_way_.insert(place);
  }
}

void OutputFolder::make_room() {
  if (in_the_way_.empty()) return;
  Path aside;
  for (int number = 1; aside.empty() || fs::exists(aside); ++number)
    aside = folder_ / fmt::format("earlier-{}", number);
  for (const Path& place : std::exchange(in_the_way_, {})) move_file(place, aside / place.lexically_relative(folder_));
  progress_.warn(fmt::format("results of another input were in the way, and are now in {}", aside.string()));
}

void OutputFolder::write(const Path& output, std::string_view bytes, const Origin& origin) {
  AtomicFile file(output);
  file.stream() << bytes;
  record(output, origin, checksum_of_bytes(bytes), {});
  file.commit();
}

Path OutputFolder::draft_of(const Path& output) const { return drafts_ / output.lexically_relative(folder_); }

void OutputFolder::publish(const Path& output, const Origin& origin, std::string note) {
  record(output, origin, checksum_of(draft_of(output)), std::move(note));
  move_file(draft_of(output), output);
}

std::optional<Journal::Entry> OutputFolder::record_of(const Path& output) const {
  const std::lock_guard lock(mutex_);
  const Journal::Entry* entry = journal_.find(output);
  return entry != nullptr && holds_something(output) ? std::optional(*entry) : std::nullopt;
}

OutputFolder::Standing OutputFolder::standing_of(const Path& output, const Origin& origin) {
  if (!holds_something(output)) return Standing::kVacant;
  const Journal::Entry* entry = journal_.find(output);
  if (entry == nullptr) refuse_to_replace(output, "exists and was not written there by terracut");
  const std::uint32_t checksum = checksum_now(output);
  if (checksum != entry->checksum && checksum != entry->replaced_checksum)
    refuse_to_replace(output, "was changed after terracut wrote it");
  return entry->origin == as_recorded(origin) ? Standing::kOwn : Standing::kOfAnotherInput;
}

std::uint32_t OutputFolder::checksum_now(const Path& output) {
  auto& [stamp, checksum] = checksums_[output];
  if (std::string now = stamp_of(output); now != stamp) {
    checksum = checksum_of(output);
    stamp = std::move(now);
  }
  return checksum;
}

void OutputFolder::record(const Path& output, const Origin& origin, std::uint32_t checksum, std::string note) {
  const std::lock_guard lock(mutex_);
  // The file may have been made or edited since it was claimed.
  const Standing standing = standing_of(output, origin);
  if (standing == Standing::kOfAnotherInput) refuse_to_replace(output, "is the result of another input");
  const auto replaced = standing == Standing::kOwn ? std::optional(checksum_now(output)) : std::nullopt;
  checksums_.erase(output);
  journal_.record(output, {as_recorded(origin), checksum, replaced, std::move(note)});
}

void refuse_to_replace(const Path& output, std::string_view because) {
  throw OutputError("{} {}, so it is not replaced: choose another output, or remove it", output.string(), because);
}

}  // namespace terracut
