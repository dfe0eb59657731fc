#include "batch/batch.hpp"

#include <fmt/format.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "batch/neighbours.hpp"
#include "batch/resume.hpp"
#include "common/unread_files.hpp"

namespace terracut {
namespace {

/// Groups are worked on side by side up to about this many bytes in all. A larger one keeps the threads busy by itself.
constexpr std::uintmax_t kBytesAtOnce = 30'000'000;

void reserve_outputs(std::span<const FileTask> tasks, const Path& model, OutputFolder& folder) {
  if (!model.empty()) folder.protect(model);
  for (const FileTask& task : tasks) folder.protect(task.input);
  for (const FileTask& task : tasks) {
    for (const Path& output : task.outputs()) folder.reserve(output, task.input);
  }
}

/// Two inputs of one name are more likely a mistake than a replacement, so the other one's result stays in its place.
void claim_outputs(const FileTask& task, const Origin& origin, OutputFolder& folder) {
  for (const Path& output : task.outputs()) {
    const std::optional<Journal::Entry> entry = folder.record_of(output);
    if (entry && entry->origin.input != Journal::as_recorded(origin.input))
      refuse_to_replace(output, "is the result of another file, " + entry->origin.input);
    folder.claim(output, origin);
  }
}

/// Drops those that lie in an output folder within the folder that was searched.
std::vector<Input> without_earlier_results(std::vector<Input> inputs, const std::string& command) {
  std::map<Path, bool> holds_results;
  std::erase_if(inputs, [&](const Input& input) {
    Path folder = input.path.parent_path();
    for (Path left = input.relative.parent_path(); !left.empty();
         left = left.parent_path(), folder = folder.parent_path()) {
      if (!holds_results.contains(folder)) holds_results[folder] = Journal(folder).mentions(command);
      if (holds_results[folder]) return true;
    }
    return false;
  });
  return inputs;
}

using Group = std::vector<std::size_t>;

/// Calls `work` with each group, on as many at once as the files' sizes allow.
void for_each_group(std::span<const FileTask> tasks, std::span<const Group> groups,
                    const std::function<void(const Group&)>& work) {
  constexpr int kLazRatio = 5;
  std::uintmax_t largest = 1;
  for (const Group& group : groups) {
    std::uintmax_t total = 0;
    for (const std::size_t index : group) {
      std::error_code error;
      const std::uintmax_t bytes = std::filesystem::file_size(tasks[index].input, error);
      if (!error) total += bytes * (extension_of(tasks[index].input) == ".laz" ? kLazRatio : 1);
    }
    largest = std::max(largest, total);
  }
  std::size_t next = 0;
  const auto take = [&](tbb::flow_control& control) {
    if (next == groups.size()) control.stop();
    return next++;
  };
  tbb::parallel_pipeline(
      std::clamp<std::size_t>(kBytesAtOnce / largest, 1, tbb::this_task_arena::max_concurrency()),
      tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, take) &
          tbb::make_filter<std::size_t, void>(tbb::filter_mode::parallel, [&](std::size_t at) { work(groups[at]); }));
}

/// Has the waiting tasks done, here or on a cluster, and gives each outcome to `record`.
void carry_out(const FileBatch& batch, std::span<const FileTask> tasks, std::span<const std::size_t> waiting,
               const Neighbourhood& neighbourhood, const OutputFolder& folder,
               const std::function<void(std::size_t, Outcome)>& record, const Progress& progress) {
  if (batch.dispatch) {
    std::vector<std::string> encoded;
    for (const std::size_t index : waiting)
      encoded.push_back(encode_task(drafted(tasks[index], folder), batch.command, batch.settings));
    return batch.dispatch(encoded, [&](std::size_t at, std::string_view outcome) {
      require(at < waiting.size(), "there is no task {}", at);
      record(waiting[at], decode_outcome(outcome));
    });
  }
  for_each_group(tasks, neighbourhood.group(waiting), [&](const Group& group) {
    std::vector<FileTask> drafts;
    for (const std::size_t index : group) drafts.push_back(drafted(tasks[index], folder));
    std::vector<Outcome> outcomes = attempt(batch.labeller, drafts, progress);
    for (std::size_t at = 0; at < group.size(); ++at) record(group[at], std::move(outcomes[at]));
  });
}

}  // namespace

std::string BatchItem::status() const {
  return !outcome ? "waiting" : !succeeded() ? "failed" : skipped ? "skipped" : "done";
}

std::string BatchItem::message() const {
  return outcome ? fmt::format("{}{}", outcome->failure, fmt::join(outcome->warnings, "; ")) : "";
}

std::vector<BatchItem> run_batch(const FileBatch& batch, const Progress& progress) {
  require(!batch.out.empty() && !batch.inputs.empty(), "{} needs inputs and an output folder", batch.command);
  warn_of_unread_files(batch.inputs, batch.out, progress);
  std::vector<FileTask> tasks;
  std::vector<BatchItem> items;
  for (const Input& input :
       without_earlier_results(find_inputs(batch.inputs, batch.is_input, batch.kind, batch.out), batch.command)) {
    tasks.push_back(batch.task_for(input));
    items.push_back({input.relative});
  }
  if (tasks.empty())
    throw InputError("{}: it holds only results of {}: name their folder to take them as inputs",
                     batch.inputs[0].string(), batch.command);
  OutputFolder folder(batch.out, progress);
  const Path summary = batch.out / "summary.csv";
  const Origin summary_origin{"summary"};
  reserve_outputs(tasks, batch.model, folder);
  folder.reserve(summary, "the summary");
  folder.claim(summary, summary_origin);
  const Neighbourhood neighbourhood(tasks, batch.reach_m, batch.units, progress);

  // A model counts by its contents, wherever it lies.
  nlohmann::json identity = {{"version", TERRACUT_VERSION}, {"command", batch.command}, {"settings", batch.settings}};
  if (!batch.model.empty()) identity["settings"]["model"] = checksum_of(batch.model);
  const std::string settings = identity.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  std::vector<std::size_t> waiting;
  std::vector<std::size_t> signatures(tasks.size());
  std::vector<Origin> origins(tasks.size());
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    BatchItem& item = items[index];
    item.task = tasks[index];
    signatures[index] = signature_of(item.task, settings);
    item.outcome = finished_before(item.task, signatures[index], folder);
    item.skipped = item.outcome.has_value();
    if (item.skipped) continue;
    progress.check();
    origins[index] = Origin::of(batch.command, item.task.input);
    claim_outputs(item.task, origins[index], folder);
    waiting.push_back(index);
  }
  folder.make_room();

  std::atomic<std::size_t> done = 0;
  const auto record = [&](std::size_t index, Outcome outcome) {
    const std::string name = tasks[index].input.string();
    if (outcome.failure.empty()) publish(tasks[index], origins[index], signatures[index], outcome, folder);
    if (!outcome.failure.empty() && outcome.failure.find(tasks[index].input.filename().string()) == std::string::npos)
      outcome.failure = name + ": " + outcome.failure;
    if (!outcome.failure.empty()) progress.warn(outcome.failure);
    for (const std::string& warning : outcome.warnings) progress.warn(fmt::format("{}: {}", name, warning));
    items[index].outcome = std::move(outcome);
    progress.advance("files", ++done, waiting.size());
  };
  try {
    carry_out(batch, tasks, waiting, neighbourhood, folder, record, progress);
  } catch (const Cancelled&) {
    folder.write(summary, as_csv(batch.tabulate(items)), summary_origin);
    throw;
  }
  folder.write(summary, as_csv(batch.tabulate(items)), summary_origin);
  return items;
}

void conclude(std::span<const BatchItem> items, const Path& out, Summary& summary) {
  for (const BatchItem& item : items) {
    if (!item.succeeded())
      summary.failures.push_back(item.outcome ? item.outcome->failure
                                              : item.task.input.string() + ": no result came back");
  }
  const std::size_t skipped = std::ranges::count(items, true, &BatchItem::skipped);
  if (skipped > 0)
    summary.text += fmt::format("Skipped {} that an earlier run had finished.\n", counted(skipped, "file"));
  summary.text += fmt::format("See {}\n", (out / "summary.csv").string());
  summary.data["skipped"] = skipped;
}

}  // namespace terracut
