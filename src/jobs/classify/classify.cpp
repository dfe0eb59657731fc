#include "terracut/jobs/classify.hpp"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "classify/batch_report.hpp"
#include "classify/neighbours.hpp"
#include "common/inputs.hpp"
#include "outputs/journal.hpp"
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

void check_outputs(std::span<const FileTask> tasks, const Path& summary, const ClassifyOptions& options) {
  OutputPlan plan;
  plan.protect(options.model);
  for (const FileTask& task : tasks) plan.protect(task.input);
  for (const FileTask& task : tasks) {
    for (const Path& output : task.outputs()) plan.claim(output, task.input);
  }
  plan.claim(summary, "the summary");
  check_starts_as_ours(summary, kSummaryStart);
}

/// Whether it lies in an output folder within the folder that was searched.
bool is_earlier_result(const Input& input) {
  Path folder = input.path.parent_path();
  for (Path left = input.relative.parent_path(); !left.empty();
       left = left.parent_path(), folder = folder.parent_path()) {
    if (Journal::is_in(folder)) return true;
  }
  return false;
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
  const Model model = load_model(options.model, options.preset);
  const Labeller labeller = make_labeller(model, options);
  const auto* cloud_model = std::get_if<CloudModel>(&model);
  const bool images = cloud_model == nullptr;
  const std::string kind =
      fmt::format("{}, which this model is for", images ? "images" : fmt::format("clouds ({})", kCloudFormats));
  std::vector<FileTask> tasks;
  std::vector<BatchItem> items;
  for (const Input& input : find_inputs(options.inputs, images ? is_image_file : is_cloud_file, kind, options.out)) {
    if (is_earlier_result(input)) continue;
    tasks.push_back(task_for(input, options, images));
    items.push_back({input.relative});
  }
  if (tasks.empty())
    throw InputError("{}: it holds only results of classify: name their folder to classify them again",
                     options.inputs[0].string());
  Journal journal(options);
  const Path summary = options.out / "summary.csv";
  check_outputs(tasks, summary, options);
  if (!images && !cloud_model->objects) find_neighbours(tasks, reach_of(*cloud_model), options.units, progress);

  std::vector<std::size_t> waiting;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    BatchItem& item = items[index];
    item.signature = journal.signature_of(tasks[index]);
    item.outcome = journal.finished(tasks[index], item.signature);
    item.skipped = item.outcome.has_value();
    if (item.skipped) continue;
    progress.check();
    journal.check_replaceable(tasks[index]);
    waiting.push_back(index);
  }
  std::atomic<std::size_t> done = 0;
  const auto record = [&](std::size_t index, Outcome outcome) {
    const std::string name = tasks[index].input.string();
    if (outcome.failure.empty()) journal.finish(tasks[index], items[index].signature, outcome);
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
      for (const std::size_t index : waiting) {
        journal.begin(tasks[index]);
        encoded.push_back(encode_task(tasks[index], options));
      }
      options.dispatch(
          encoded, [&](std::size_t at, std::string_view outcome) { record(waiting.at(at), decode_outcome(outcome)); });
    } else {
      for_each_file(tasks, waiting, [&](std::size_t index) {
        journal.begin(tasks[index]);
        record(index, attempt(labeller, tasks[index], progress));
      });
    }
  } catch (const Cancelled&) {
    write_file(summary, summary_csv(items, images));
    throw;
  }
  write_file(summary, summary_csv(items, images));
  return summarise(items, tasks, images, options.out);
}

}  // namespace terracut
