#include <fmt/format.h>

#include "labels.hpp"
#include "scores.hpp"
#include "terracut/io/cloud_file.hpp"
#include "train_kinds.hpp"

namespace terracut {
namespace {

/// How many points have each code in the files.
struct Census {
  std::map<Code, std::size_t> usable;
  std::map<Code, std::size_t> left_out;
  bool las = true;
  std::string label_field;

  Table as_table(const CodeRules& rules) const {
    Table table = {{"code", "points", "use"}};
    for (const auto& [code, count] : usable) {
      const Code read_as = rules.apply(code);
      const std::string use = read_as == kNoCode ? "unlabelled"
                              : read_as != code  ? fmt::format("merged into {}", read_as)
                              : las && code == 1 ? "learned, as \"other\""
                                                 : "learned";
      table.push_back({name_of_code(code), std::to_string(count), use});
    }
    for (const auto& [code, count] : left_out)
      table.push_back({name_of_code(code), std::to_string(count), "left out: noise, withheld or no position"});
    return table;
  }
};

LabelledCloud read_labelled(const Path& path, const CodeRules& rules, Census& census) {
  const CloudFile file(path);
  if (file.size() == 0) throw InputError("{}: the cloud is empty", path.string());
  const std::string field = label_field_of(file, path, rules.label_field);
  LabelledCloud labelled{file.cloud(), file.codes(field)};
  if (census.label_field.empty()) census.label_field = field;
  census.las &= field == "classification" && file.format().starts_with("LA");
  for (std::size_t point = 0; point < file.size(); ++point) {
    const bool usable = labelled.cloud.usable(point);
    ++(usable ? census.usable : census.left_out)[labelled.codes[point]];
    labelled.codes[point] = usable ? rules.apply(labelled.codes[point]) : kNoCode;
  }
  return labelled;
}

}  // namespace

Summary train_on_clouds(const TrainOptions& options, const Progress& progress) {
  options.training.validate();
  const std::vector<Input> inputs = find_inputs(options.inputs, is_cloud_file,
                                                "PLY, LAS or LAZ files, and is no recording. Images need --labels DIR");
  Census census;
  Failures failures(progress);
  std::vector<LabelledCloud> clouds;
  std::vector<Path> paths;
  std::size_t done = 0;
  for (const Input& input : inputs) {
    const auto read = [&] {
      LabelledCloud cloud = read_labelled(input.path, options.codes, census);
      if (std::ranges::max(cloud.codes) != kNoCode) {
        paths.push_back(input.path);
        return clouds.push_back(std::move(cloud));
      }
      if (inputs.size() > 1)
        progress.warn(fmt::format("{}: no point has a label, so it is left out", input.path.string()));
    };
    inputs.size() == 1 ? read() : void(failures.attempt(read));
    progress.advance("files", ++done, inputs.size());
  }

  TrainedCloudModel trained =
      about_file(options.inputs[0], [&] { return train_cloud_model(clouds, options.training, progress); });
  for (std::size_t index = 0; index < paths.size(); ++index) {
    if (!trained.warnings[index].empty())
      progress.warn(fmt::format("{}: {}", paths[index].string(), trained.warnings[index]));
  }
  CloudModel& model = trained.model;
  model.label_field = census.label_field;
  write_model(options.out, model);

  std::vector<std::string> features = {model.objects ? "mesh shape" : "shape"};
  for (const AttributeRange& attribute : model.attributes) features.push_back(attribute.name);
  const Scores scores{trained.held_out, model.codes};
  const char* held_out = trained.held_out_files ? "files" : "spatial blocks";
  Summary summary{as_text(census.as_table(options.codes)),
                  {{"model", options.out.string()},
                   {"classes", model.codes},
                   {"features", features},
                   {"voxel_size", model.voxel_size}}};
  summary.failures = failures.messages();
  for (const auto& [code, count] : census.usable) summary.data["counts"][name_of_code(code)] = count;
  if (trained.held_out.total() > 0) {
    summary.text += fmt::format("\nOn held-out {}: {}\n{}", held_out, scores.headline(), as_text(scores.by_class()));
    summary.data["held_out"] = scores.as_json();
    summary.data["held_out"]["split"] = held_out;
  }
  summary.text += fmt::format("\nLearned from {} in {}. Saved {}\n", fmt::join(features, ", "),
                              counted(clouds.size(), "file"), options.out.string());
  return summary;
}

}  // namespace terracut
