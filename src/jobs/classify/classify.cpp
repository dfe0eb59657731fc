#include "terracut/jobs/classify.hpp"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "classify/batch_report.hpp"
#include "classify/neighbours.hpp"
#include "classify/resume.hpp"
#include "common/inputs.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/io/image_file.hpp"

namespace terracut {
namespace fs = std::filesystem;
namespace {

/// Files are worked on side by side up to about this many bytes in all. A larger one keeps the threads busy by itself.
constexpr std::uintmax_t kBytesAtOnce = 30'000'000;

FileTask task_for(const Input& input, const ClassifyOptions& options, bool images) {
  const Path picture = Path(input.relative).replace_extension(images ? ".png" : ".ply");
  const Path label_file = images ? Path() : label_file_of(input.relative);
  return {input.path, options.out / (images ? picture : input.relative),
          label_file.empty() ? Path() : options.out / label_file,
          options.confidence && images ? options.out / "confidence" / picture : Path(),
          options.colours ? options.out / "colours" / picture : Path()};
}

void reserve_outputs(std::span<const FileTask> tasks, const Path& model, OutputFolder& folder) {
  folder.protect(model);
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
std::vector<Input> without_earlier_results(std::vector<Input> inputs) {
  std::map<Path, bool> holds_results;
  std::erase_if(inputs, [&](const Input& input) {
    Path folder = input.path.parent_path();
    for (Path left = input.relative.parent_path(); !left.empty();
         left = left.parent_path(), folder = folder.parent_path()) {
      if (!holds_results.contains(folder)) holds_results[folder] = Journal(folder).mentions("classify");
      if (holds_results[folder]) return true;
    }
    return false;
  });
  return inputs;
}

/// Calls `work` with each index, on as many at once as the files' sizes allow.
void for_each_file(std::span<const FileTask> tasks, std::span<const std::size_t> indices,
                   const std::function<void(std::size_t)>& work) {
  std::uintmax_t largest = 1;
  for (const std::size_t index : indices) {
    std::error_code error;
    const std::uintmax_t bytes = fs::file_size(tasks[index].input, error);
    if (!error) largest = std::max(largest, bytes * (extension_of(tasks[index].input) == ".laz" ? 5 : 1));
  }
  std::size_t next = 0;
  const auto take = [&](tbb::flow_control& control) {
    if (next == indices.size()) control.stop();
    return next++;
  };
  tbb::parallel_pipeline(
      std::clamp<std::size_t>(kBytesAtOnce / largest, 1, tbb::this_task_arena::max_concurrency()),
      tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, take) &
          tbb::make_filter<std::size_t, void>(tbb::filter_mode::parallel, [&](std::size_t at) { work(indices[at]); }));
}

}  // namespace

Summary classify(const ClassifyOptions& options, const Progress& progress) {
  require(!options.out.empty(), "classifying needs an output folder");
  const Model model = read_model(options.model, options.preset);
  const Labeller labeller = make_labeller(model, options);
  const auto* cloud_model = std::get_if<CloudModel>(&model);
  const bool images = cloud_model == nullptr;
  const std::string kind =
      fmt::format("{}, which this model is for", images ? "images" : fmt::format("clouds ({})", kCloudFormats));
  std::vector<FileTask> tasks;
  std::vector<BatchItem> items;
  for (const Input& input : without_earlier_results(
           find_inputs(options.inputs, images ? is_image_file : is_cloud_file, kind, options.out))) {
    tasks.push_back(task_for(input, options, images));
    items.push_back({input.relative});
  }
  if (tasks.empty())
    throw InputError("{}: it holds only results of classify: name their folder to classify them again",
                     options.inputs[0].string());
  OutputFolder folder(options.out, progress);
  const Path summary = options.out / "summary.csv";
  const Origin summary_origin{"summary"};
  reserve_outputs(tasks, options.model, folder);
  folder.reserve(summary, "the summary");
  folder.claim(summary, summary_origin);
  if (!images && !cloud_model->objects) find_neighbours(tasks, reach_of(*cloud_model), options.units, progress);

  const std::string settings =
      fmt::format("{} {}", settings_of(options).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace),
                  checksum_of(options.model));
  std::vector<std::size_t> waiting;
  std::vector<Origin> origins(tasks.size());
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    BatchItem& item = items[index];
    item.signature = signature_of(tasks[index], settings);
    item.outcome = finished_before(tasks[index], item.signature, folder);
    item.skipped = item.outcome.has_value();
    if (item.skipped) continue;
    progress.check();
    origins[index] = Origin::of("classify", tasks[index].input);
    claim_outputs(tasks[index], origins[index], folder);
    waiting.push_back(index);
  }
  folder.make_room();
  std::atomic<std::size_t> done = 0;
  const auto record = [&](std::size_t index, Outcome outcome) {
    const std::string name = tasks[index].input.string();
    if (outcome.failure.empty()) publish(tasks[index], origins[index], items[index].signature, outcome, folder);
    if (!outcome.failure.empty() && outcome.failure.find(tasks[index].input.filename().string()) == std::string::npos)
      outcome.failure = name + ": " + outcome.failure;
    if (!outcome.failure.empty()) progress.warn(outcome.failure);
    for (const std::string& warning : outcome.warnings) progress.warn(fmt::format("{}: {}", name, warning));
    items[index].outcome = std::move(outcome);
    progress.advance("files", ++done, waiting.size());
  };
  try {
    if (options.dispatch) {
      std::vector<std::string> encoded;
      encoded.reserve(waiting.size());
      for (const std::size_t index : waiting) encoded.push_back(encode_task(drafted(tasks[index], folder), options));
      options.dispatch(
          encoded, [&](std::size_t at, std::string_view outcome) { record(waiting.at(at), decode_outcome(outcome)); });
    } else {
      for_each_file(tasks, waiting, [&](std::size_t index) {
        record(index, attempt(labeller, drafted(tasks[index], folder), progress));
      });
    }
  } catch (const Cancelled&) {
    folder.write(summary, summary_csv(items, images), summary_origin);
    throw;
  }
  folder.write(summary, summary_csv(items, images), summary_origin);
  return summarise(items, tasks, images, options.out);
}

}  // namespace terracut
