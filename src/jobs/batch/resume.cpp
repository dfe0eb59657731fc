#include "batch/resume.hpp"

#include "common/inputs.hpp"
#include "terracut/io/cloud_file.hpp"

namespace terracut {

using nlohmann::json;

std::size_t signature_of(const FileTask& task, const std::string& settings) {
  const Path input = std::filesystem::absolute(task.input).lexically_normal();
  std::vector<Path> sources = task.neighbours;
  sources.insert(sources.end(), {input, label_file_of(input),
                                 task.extra(kLabelFile).empty() ? Path() : Path(input).replace_extension(".label")});
  std::string all = settings + resolved(input).string();
  for (const Path& source : sources) all.append(";").append(stamp_of(source));
  return std::hash<std::string>()(all);
}

std::optional<Outcome> finished_before(const FileTask& task, std::size_t signature, const OutputFolder& folder) {
  const std::optional<Journal::Entry> entry = folder.record_of(task.output);
  if (!entry || !std::ranges::all_of(task.outputs(), [&](const Path& output) { return !!folder.record_of(output); }))
    return std::nullopt;
  // After a kill, the entry may be of a result that never took the place of the one before.
  if (entry->replaced_checksum && entry->replaced_checksum != entry->checksum &&
      entry->replaced_checksum == checksum_of(task.output))
    return std::nullopt;
  try {
    const json note = json::parse(entry->note);
    return note.at("signature") == signature ? std::optional(note.at("outcome").get<Outcome>()) : std::nullopt;
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

FileTask drafted(FileTask task, const OutputFolder& folder) {
  task.output = folder.draft_of(task.output);
  for (auto& [kind, path] : task.extras) path = folder.draft_of(path);
  return task;
}

void publish(const FileTask& task, const Origin& origin, std::size_t signature, const Outcome& outcome,
             OutputFolder& folder) {
  // The note goes last, since it says that all is done.
  for (const Path& output : task.outputs()) {
    if (output != task.output) folder.publish(output, origin);
  }
  const json note = {{"signature", signature}, {"outcome", outcome}};
  folder.publish(task.output, origin, note.dump(-1, ' ', true, json::error_handler_t::replace));
}

}  // namespace terracut
