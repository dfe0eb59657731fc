#include "terracut/jobs/classify.hpp"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "inputs.hpp"
#include "terracut/camera/segmenter.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/report/overlay.hpp"

namespace terracut {
namespace {

/// Clouds larger than this keep all threads busy by themselves, and two at once would only double the memory.
constexpr std::uintmax_t kLargeFileBytes = 20'000'000;

/// Where one input's outputs go. Those that were not asked for are empty.
struct Targets {
  Path labels, confidence, colours;
};

std::vector<Targets> plan_targets(std::span<const Input> inputs, const ClassifyOptions& options, bool images) {
  OutputPlan plan;
  plan.protect(options.model);
  for (const Input& input : inputs) plan.protect(input.path);
  std::vector<Targets> all;
  for (const Input& input : inputs) {
    const Path picture = Path(input.relative).replace_extension(images ? ".png" : ".ply");
    all.push_back({options.out / (images ? picture : input.relative),
                   options.confidence && images ? options.out / "confidence" / picture : Path(),
                   options.colours ? options.out / "colours" / picture : Path()});
    for (const Path& target : {all.back().labels, all.back().confidence, all.back().colours}) {
      if (target.empty()) continue;
      plan.claim(target, input.path);
      // Labels and the other camera's images have just these names.
      if (images && std::filesystem::exists(target) && !is_our_png(target)) {
        throw OutputError("{} exists and was not written by terracut, so it is not replaced: choose another --out",
                          target.string());
      }
    }
  }
  return all;
}

/// Returns what `work` gave for each input that did not fail, in order.
Json for_each_input(std::span<const Input> inputs, Failures& failures, const Progress& progress,
                    const std::function<Json(std::size_t)>& work) {
  const bool large = std::ranges::any_of(inputs, [](const Input& input) {
    std::error_code ignored;
    return std::filesystem::file_size(input.path, ignored) * (extension_of(input.path) == ".laz" ? 5 : 1) >
           kLargeFileBytes;
  });
  std::vector<Json> results(inputs.size());
  std::size_t next = 0;
  std::atomic<std::size_t> done = 0;
  const auto take = [&](tbb::flow_control& control) {
    if (next == inputs.size()) control.stop();
    return next++;
  };
  const auto process = [&](std::size_t index) {
    failures.attempt([&] {
      results[index] =
          tbb::this_task_arena::isolate([&] { return about_file(inputs[index].path, [&] { return work(index); }); });
    });
    progress.advance("files", ++done, inputs.size());
  };
  tbb::parallel_pipeline(large ? 1 : tbb::this_task_arena::max_concurrency(),
                         tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, take) &
                             tbb::make_filter<std::size_t, void>(tbb::filter_mode::parallel, process));
  std::erase_if(results, [](const Json& result) { return result.is_null(); });
  return results;
}

Summary classify_images(CameraModel model, const ClassifyOptions& options, const Progress& progress) {
  require(options.keep.empty() && options.only.empty() && options.label_field.empty() &&
              options.classifier.inference == InferenceMethod::kCut,
          "--keep, --only, --label-field and --inference are for clouds, and this model is for images");
  const Segmenter segmenter = about_file(options.model, [&] { return Segmenter(std::move(model)); });
  const std::vector<Input> inputs =
      find_inputs(options.inputs, is_image_file, "images, which this model is for", options.out);
  const std::vector<Targets> targets = plan_targets(inputs, options, true);
  Failures failures(progress);
  const Json files = for_each_input(inputs, failures, progress, [&](std::size_t index) {
    if (is_cloud_file(inputs[index].path)) throw InputError("this is a cloud, and the model is for images");
    const cv::Mat image = read_picture(inputs[index].path);
    const Segmentation result = segmenter.classify(image);
    write_file(targets[index].labels, encode_png(result.mask));
    if (options.confidence) write_file(targets[index].confidence, encode_png(result.confidence));
    if (options.colours) write_file(targets[index].colours, encode_png(overlay(image, result.mask)));
    return Json{{"output", targets[index].labels.string()}};
  });
  return {fmt::format("Classified {} into {}\n", counted(files.size(), "image"), options.out.string()),
          {{"files", files}},
          failures.messages()};
}

void write_colours(const Path& path, const Cloud& cloud, std::span<const Code> codes) {
  std::vector<PlyColumn> columns = position_columns(cloud.positions, "double");
  for (const auto& [name, channel] : {std::pair{"red", 2}, std::pair{"green", 1}, std::pair{"blue", 0}}) {
    columns.push_back({name, "uchar", {}});
    for (const Code code : codes) columns.back().values.push_back(class_colour(code)[channel]);
  }
  write_file(path, encode_ply(columns, cloud.triangles));
}

Json classify_cloud(const Path& path, const Targets& targets, const Classifier& classifier,
                    const ClassifyOptions& options, const Progress& progress) {
  if (is_image_file(path)) throw InputError("this is an image, and the model is for clouds");
  const CloudFile file(path);
  const std::string wanted = !options.label_field.empty() ? options.label_field : classifier.model().label_field;
  const std::string found = file.find_label_field(wanted);
  const std::string field = !found.empty() ? found : !wanted.empty() ? wanted : "label";
  if (found.empty() && !(options.keep.empty() && options.only.empty())) {
    throw InputError("it has no field '{}' for --keep or --only to go by", field);
  }
  file.check_room(field, std::ranges::max(classifier.model().codes));
  const Cloud cloud = file.cloud();
  const std::vector<Code> before = found.empty() ? std::vector(file.size(), kNoCode) : file.codes(field);

  Classification result = classifier.classify(cloud);
  if (!file.caveat().empty()) result.warnings.push_back(file.caveat());
  for (const std::string& warning : result.warnings) progress.warn(fmt::format("{}: {}", path.string(), warning));

  std::size_t replaced = 0;
  std::size_t changed = 0;
  std::vector<Code> shown = result.codes;
  for (std::size_t point = 0; point < before.size(); ++point) {
    const auto listed = [&](const std::vector<Code>& codes) {
      return std::ranges::count(codes, std::max(before[point], 0)) > 0;
    };
    Code& code = result.codes[point];
    if (code == kNoCode || listed(options.keep) || (!options.only.empty() && !listed(options.only))) {
      if (code != before[point]) result.confidence[point] = 0;
      code = kNoCode;
      shown[point] = before[point];
    }
    replaced += code != kNoCode && before[point] > 0;
    changed += code != kNoCode && before[point] > 0 && code != before[point];
  }
  file.write(targets.labels, field, result.codes, options.confidence ? result.confidence : std::span<const float>());
  if (options.colours) write_colours(targets.colours, cloud, shown);

  Json json = {{"output", targets.labels.string()},
               {"points", file.size()},
               {"replaced", replaced},
               {"changed", changed},
               {"warnings", result.warnings}};
  if (result.proof) json["lp"] = {{"score", result.proof->score}, {"bound", result.proof->bound}};
  return json;
}

Summary classify_clouds(CloudModel model, const ClassifyOptions& options, const Progress& progress) {
  const Classifier classifier =
      about_file(options.model, [&] { return Classifier(std::move(model), options.classifier); });
  const std::vector<Input> inputs =
      find_inputs(options.inputs, is_cloud_file, "PLY, LAS or LAZ files, which this model is for", options.out);
  const std::vector<Targets> targets = plan_targets(inputs, options, false);
  Failures failures(progress);
  const Json files = for_each_input(inputs, failures, progress, [&](std::size_t index) {
    return classify_cloud(inputs[index].path, targets[index], classifier, options, progress);
  });

  Summary summary{.failures = failures.messages()};
  for (const char* key : {"points", "replaced", "changed"}) {
    std::size_t sum = 0;
    for (const Json& file : files) sum += file[key].get<std::size_t>();
    summary.data[key] = sum;
  }
  for (const Json& file : files) {
    if (!file.contains("lp")) continue;
    summary.text += fmt::format("{}: the labels score {:.3f}, and no labels can score over {:.3f}\n",
                                file["output"].get<std::string>(), file["lp"]["score"].get<double>(),
                                file["lp"]["bound"].get<double>());
  }
  summary.text +=
      fmt::format("Classified {} in {} into {}\nReplaced {}, of which {} changed.\n",
                  counted(summary.data["points"], "point"), counted(files.size(), "file"), options.out.string(),
                  counted(summary.data["replaced"], "existing label"), summary.data["changed"].get<std::size_t>());
  summary.data["files"] = files;
  return summary;
}

}  // namespace

Summary classify(const ClassifyOptions& options, const Progress& progress) {
  require(!options.out.empty(), "classifying needs an output folder");
  Model model = load_model(options.model, options.preset);
  if (auto* camera = std::get_if<CameraModel>(&model)) return classify_images(std::move(*camera), options, progress);
  return classify_clouds(std::get<CloudModel>(std::move(model)), options, progress);
}

}  // namespace terracut
