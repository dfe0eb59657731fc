#include <fmt/format.h>

#include "common/labels.hpp"
#include "common/scores.hpp"
#include "terracut/cloud/excerpts.hpp"
#include "terracut/cloud/sparse_labels.hpp"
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
  bool background_1 = false;  ///< Whether code 1 was taken as unlabelled.

  Table as_table(const CodeRules& rules) const {
    Table table = {{"code", "points", "use"}};
    for (const auto& [code, count] : usable) {
      const Code read_as = rules.apply(code);
      const std::string use = read_as == kNoCode          ? "unlabelled"
                              : read_as != code           ? fmt::format("merged into {}", read_as)
                              : background_1 && code == 1 ? "unlabelled, around patches"
                              : las && code == 1          ? "learned, as \"other\""
                                                          : "learned";
      table.push_back({name_of_code(code), std::to_string(count), use});
    }
    for (const auto& [code, count] : left_out)
      table.push_back({name_of_code(code), std::to_string(count), "left out: noise, withheld or no position"});
    return table;
  }
};

/// A training file, with the user's rules applied to its codes. If there are pieces, the codes are theirs.
class LabelledFile {
 public:
  LabelledFile(const Path& path, const TrainOptions& options, Pieces* pieces)
      : file_(path), rules_(options.codes), pieces_(pieces) {
    if (file_.size() == 0) throw InputError("{}: the cloud is empty", path.string());
    query_.label_field = pieces != nullptr ? file_.find_label_field(rules_.label_field)
                                           : label_field_of(file_, path, rules_.label_field);
    query_.units = file_.units(options.units);
    for (const std::string& name : options.features) {
      if ((!query_.label_field.empty() && file_.find_label_field(name) == query_.label_field) ||
          std::ranges::count(file_.fields(), name) == 0) {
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
        if (pieces_ != nullptr) pieces_->label(part);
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
  Pieces* pieces_;
  CloudQuery query_;
};

struct TrainingSet {
  std::vector<LabelledCloud> clouds;
  std::vector<Path> paths;  ///< For each.
  Census census;
  bool excerpted = false;
};

/// Takes the files whole, or only excerpts if they turn out to be too large for that.
TrainingSet read_training_set(std::span<const Input> inputs, const TrainOptions& options, Pieces* pieces,
                              Failures& failures, const Progress& progress) {
  TrainingSet set;
  Excerpts excerpts(options.training.seed);
  std::vector<std::size_t> surveyed;
  std::size_t points = 0;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Path& path = inputs[index].path;
    const auto read = [&] {
      const LabelledFile labelled(path, options, pieces);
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
      for (const std::string& doubt : labelled.file().doubts())
        progress.warn(fmt::format("{}: {}", path.string(), doubt));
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
      LabelledFile(inputs[index].path, options, pieces).reader(again, progress)(visit);
    };
    std::ranges::move(excerpts.take(index, read), std::back_inserter(set.clouds));
    set.paths.resize(set.clouds.size(), inputs[index].path);
  }
  return set;
}

Pieces read_pieces(const TrainOptions& options, const Units& units, const Progress& progress) {
  Pieces pieces;
  for (const Input& input : find_inputs({&options.labels, 1}, is_cloud_file, "labelled pieces of the clouds")) {
    const CloudFile file(input.path);
    file.for_each_part(
        {.attributes = {}, .label_field = label_field_of(file, input.path, options.codes.label_field), .units = units},
        [&](const LabelledCloud& part) {
          progress.check();
          pieces.add(part);
        });
  }
  return pieces;
}

void check_pieces(const Pieces& pieces, const Path& folder, const Progress& progress) {
  if (pieces.unmatched() == 0) return;
  const std::string message = fmt::format(
      "{}: {} of its {} labelled points are at no point of the clouds. Save pieces as LAS, or with 64-bit coordinates, "
      "and keep their global shift",
      folder.string(), pieces.unmatched(), pieces.size());
  if (2 * pieces.unmatched() > pieces.size()) throw InputError("{}", message);
  progress.warn(message);
}

/// Unclassified LAS arrives with code 1, and still has it around the patches that someone has labelled since.
void unlabel_background(TrainingSet& set, const TrainOptions& options, const Progress& progress) {
  std::set<Code> others;
  for (const auto& [code, count] : set.census.usable) others.insert(options.codes.apply(code));
  std::erase_if(others, [](Code code) { return code == kNoCode || code == asprs::kUnclassified; });
  if (!set.census.las || options.learn_unclassified || others.size() < 2) return;
  std::set<Path> told;
  for (std::size_t at = 0; at < set.clouds.size(); ++at) {
    if (!is_background(set.clouds[at], asprs::kUnclassified, progress)) continue;
    std::ranges::replace(set.clouds[at].codes, asprs::kUnclassified, kNoCode);
    set.census.background_1 = true;
    if (!told.insert(set.paths[at]).second) continue;
    progress.warn(fmt::format(
        "{}: its other codes are only patches, so code 1 is taken as unlabelled. --learn-unclassified makes it a class",
        set.paths[at].string()));
  }
}

void warn_of_idle_rules(const Census& census, const CodeRules& rules, const Progress& progress) {
  const auto check = [&](std::string_view option, Code code) {
    if (census.usable.contains(code)) return;
    progress.warn(fmt::format(
        "{} has no effect on code {}: {}", option, code,
        census.left_out.contains(code) ? "those points are left out, as noise or withheld" : "no point has it"));
  };
  for (const auto& [from, to] : rules.merged) check("--merge", from);
  for (const Code code : rules.unlabelled) {
    if (code > 0) check("--unlabelled", code);
  }
}

}  // namespace

Summary train_on_clouds(const TrainOptions& options, const Progress& progress) {
  options.training.validate();
  const std::vector<Input> inputs =
      find_inputs(options.inputs, is_cloud_file,
                  fmt::format("clouds ({}), and is no recording. Images need --labels DIR", kCloudFormats));
  Failures failures(progress);
  std::optional<Pieces> pieces;
  if (!options.labels.empty()) pieces = read_pieces(options, CloudFile(inputs[0].path).units(options.units), progress);
  TrainingSet set = read_training_set(inputs, options, pieces ? &*pieces : nullptr, failures, progress);
  if (pieces) check_pieces(*pieces, options.labels, progress);
  unlabel_background(set, options, progress);
  warn_of_idle_rules(set.census, options.codes, progress);
  if (!set.excerpted && !set.clouds.empty() && std::ranges::all_of(set.clouds, is_loose_pieces)) {
    progress.warn(
        "these look like pieces that were cut out of a cloud. They lack the surroundings that terracut learns from, "
        "so the model will be poor: give the whole cloud, and the pieces with --labels");
  }
  const auto& [clouds, paths, census, excerpted] = set;

  TrainedCloudModel trained =
      about_file(options.inputs[0], [&] { return train_cloud_model(set.clouds, options.training, progress); });
  for (std::size_t index = 0; index < paths.size(); ++index) {
    if (!trained.warnings[index].empty())
      progress.warn(fmt::format("{}: {}", paths[index].string(), trained.warnings[index]));
  }
  CloudModel& model = trained.model;
  model.label_field = census.label_field;
  // LAS has its own codes for noise.
  const bool asprs_codes = census.las && model.ground.codes == std::vector{asprs::kGround};
  if (asprs_codes)
    std::tie(model.ground.low_noise, model.ground.high_noise) = std::pair(asprs::kLowNoise, asprs::kHighNoise);
  const Path saved = save_trained(model, options.out, failures, progress);

  std::vector<std::string> features = {model.objects ? "mesh shape" : "shape"};
  for (const AttributeRange& attribute : model.attributes) features.push_back(attribute.name);
  const Scores scores{trained.held_out, model.codes, asprs_codes};
  const char* held_out = trained.held_out_files ? (excerpted ? "excerpts" : "files") : "spatial blocks";
  Summary summary{
      as_text(census.as_table(options.codes)),
      {{"model", saved.string()}, {"classes", model.codes}, {"features", features}, {"voxel_size", model.voxel_size}}};
  summary.data["builds_on_ground"] = model.uses(cloud_features::kGround);
  summary.failures = failures.messages();
  for (const auto& [code, count] : census.usable) summary.data["counts"][name_of_code(code)] = count;
  if (trained.held_out.total() > 0) {
    summary.text += fmt::format("\nOn held-out {}: {}\n{}", held_out, scores.headline(), as_text(scores.by_class()));
    summary.data["held_out"] = scores.as_json();
    summary.data["held_out"]["split"] = held_out;
  } else {
    summary.text +=
        "\nThere is no held-out score: the labels are a few patches, and a part of a patch is no fair test.\n";
  }
  summary.text += fmt::format("\nLearned from {} in {}. Saved {}\n", fmt::join(features, ", "),
                              counted(clouds.size(), excerpted ? "excerpt" : "file"), saved.string());
  return summary;
}

}  // namespace terracut
