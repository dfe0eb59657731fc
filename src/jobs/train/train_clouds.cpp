#include <fmt/format.h>

#include "common/labels.hpp"
#include "common/scores.hpp"
#include "terracut/cloud/excerpts.hpp"
#include "terracut/io/cloud_file.hpp"
#include "train/train_kinds.hpp"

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

/// A training file, with the user's rules applied to its codes.
class LabelledFile {
 public:
  LabelledFile(const Path& path, const TrainOptions& options) : file_(path), rules_(options.codes) {
    if (file_.size() == 0) throw InputError("{}: the cloud is empty", path.string());
    query_.label_field = label_field_of(file_, path, rules_.label_field);
    query_.units = file_.units(options.units);
    for (const std::string& name : options.features) {
      if (file_.find_label_field(name) == query_.label_field || std::ranges::count(file_.fields(), name) == 0) {
        throw InputError("{}: it has no field '{}' to learn from, beside its labels", path.string(), name);
      }
      if (std::ranges::count(query_.attributes, name) == 0) query_.attributes.push_back(name);
    }
  }

  /// Its points are added to the census once all are read.
  CloudReader reader(Census& census, const Progress& progress) const {
    return [&](const std::function<void(const LabelledCloud&)>& visit) {
      Census more = census;
      if (more.label_field.empty()) more.label_field = query_.label_field;
      more.las &= query_.label_field == "classification" && file_.format().starts_with("LA");
      file_.for_each_part(query_, [&](LabelledCloud part) {
        progress.check();
        for (std::size_t point = 0; point < part.codes.size(); ++point) {
          const bool usable = part.cloud.usable(point);
          ++(usable ? more.usable : more.left_out)[part.codes[point]];
          part.codes[point] = usable ? rules_.apply(part.codes[point]) : kNoCode;
        }
        visit(part);
      });
      census = more;
    };
  }

  const CloudFile& file() const { return file_; }

 private:
  CloudFile file_;
  const CodeRules& rules_;
  CloudQuery query_;
};

struct TrainingSet {
  std::vector<LabelledCloud> clouds;
  std::vector<Path> paths;  ///< For each.
  Census census;
  bool excerpted = false;
};

/// Takes the files whole, or only excerpts if they turn out to be too large for that.
TrainingSet read_training_set(std::span<const Input> inputs, const TrainOptions& options, Failures& failures,
                              const Progress& progress) {
  TrainingSet set;
  Excerpts excerpts(options.training.seed);
  std::vector<std::size_t> surveyed;
  std::size_t points = 0;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Path& path = inputs[index].path;
    const auto read = [&] {
      const LabelledFile labelled(path, options);
      LabelledCloud whole{{.triangles = labelled.file().triangles()}};
      const bool mesh = !whole.cloud.triangles.empty();
      points += labelled.file().size();
      set.excerpted |= Excerpts::are_needed(points, labelled.file().size(), mesh);
      excerpts.survey(index, [&](const auto& visit) {
        labelled.reader(set.census, progress)([&](const LabelledCloud& part) {
          if (!set.excerpted) whole.append(part);
          visit(part);
        });
      });
      surveyed.push_back(index);
      if (set.excerpted) return set.clouds.clear();
      if (std::ranges::max(whole.codes) != kNoCode) {
        set.paths.push_back(path);
        return set.clouds.push_back(std::move(whole));
      }
      if (inputs.size() > 1) progress.warn(fmt::format("{}: no point has a label, so it is left out", path.string()));
    };
    if (inputs.size() == 1) {
      read();
    } else {
      failures.attempt(read);
    }
    progress.advance("files", index + 1, inputs.size());
  }
  if (!set.excerpted) return set;

  set.clouds.clear();
  set.paths.clear();
  for (const std::size_t index : surveyed) {
    Census again;
    const auto read = [&](const auto& visit) {
      LabelledFile(inputs[index].path, options).reader(again, progress)(visit);
    };
    std::ranges::move(excerpts.take(index, read), std::back_inserter(set.clouds));
    set.paths.resize(set.clouds.size(), inputs[index].path);
  }
  return set;
}

}  // namespace

Summary train_on_clouds(const TrainOptions& options, const Progress& progress) {
  options.training.validate();
  const std::vector<Input> inputs =
      find_inputs(options.inputs, is_cloud_file,
                  fmt::format("clouds ({}), and is no recording. Images need --labels DIR", kCloudFormats));
  Failures failures(progress);
  const TrainingSet set = read_training_set(inputs, options, failures, progress);
  const auto& [clouds, paths, census, excerpted] = set;

  TrainedCloudModel trained =
      about_file(options.inputs[0], [&] { return train_cloud_model(set.clouds, options.training, progress); });
  for (std::size_t index = 0; index < paths.size(); ++index) {
    if (!trained.warnings[index].empty())
      progress.warn(fmt::format("{}: {}", paths[index].string(), trained.warnings[index]));
  }
  CloudModel& model = trained.model;
  model.label_field = census.label_field;
  const Path saved = save_trained(model, options.out, failures, progress);

  std::vector<std::string> features = {model.objects ? "mesh shape" : "shape"};
  for (const AttributeRange& attribute : model.attributes) features.push_back(attribute.name);
  const Scores scores{trained.held_out, model.codes};
  const char* held_out = trained.held_out_files ? (excerpted ? "excerpts" : "files") : "spatial blocks";
  Summary summary{
      as_text(census.as_table(options.codes)),
      {{"model", saved.string()}, {"classes", model.codes}, {"features", features}, {"voxel_size", model.voxel_size}}};
  summary.failures = failures.messages();
  for (const auto& [code, count] : census.usable) summary.data["counts"][name_of_code(code)] = count;
  if (trained.held_out.total() > 0) {
    summary.text += fmt::format("\nOn held-out {}: {}\n{}", held_out, scores.headline(), as_text(scores.by_class()));
    summary.data["held_out"] = scores.as_json();
    summary.data["held_out"]["split"] = held_out;
  }
  summary.text += fmt::format("\nLearned from {} in {}. Saved {}\n", fmt::join(features, ", "),
                              counted(clouds.size(), excerpted ? "excerpt" : "file"), saved.string());
  return summary;
}

}  // namespace terracut
