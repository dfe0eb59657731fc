#include <numeric>

#include "batch/poured_files.hpp"
#include "classify/labellers.hpp"
#include "classify/suggest.hpp"
#include "terracut/base/apart.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/io/new_ply.hpp"
#include "terracut/report/overlay.hpp"

namespace terracut {
namespace {

/// All that a model can give.
std::vector<Code> codes_of(const CloudModel& model) {
  std::vector<Code> codes = model.codes;
  if (model.uses(cloud_features::kGround)) codes.insert(codes.end(), {model.ground.low_noise, model.ground.high_noise});
  if (model.ground.vegetation) codes.insert(codes.end(), {asprs::kLowVegetation, asprs::kMediumVegetation});
  return codes;
}

/// The result for all of a group's points, in three bytes each.
struct Verdicts {
  std::vector<Code> codes;  ///< For each label.
  Labels labels;
  std::vector<std::uint16_t> confidence;
  std::vector<std::string> warnings;
  std::map<std::string, double> figures;

  /// For a whole cloud, or for the core of a tile.
  void take(const Classification& result, std::size_t total, const Tile* tile = nullptr) {
    labels.resize(total, kNoLabel);
    confidence.resize(total);
    for (std::size_t at = 0; at < result.codes.size(); ++at) {
      if ((tile != nullptr && tile->core[at] == 0) || result.codes[at] == kNoCode) continue;
      const std::size_t point = tile != nullptr ? tile->points[at] : at;
      const auto label = std::ranges::find(codes, result.codes[at]) - codes.begin();
      if (label == std::ssize(codes)) codes.push_back(result.codes[at]);
      labels[point] = static_cast<Label>(label);
      confidence[point] = static_cast<std::uint16_t>(result.confidence[at] * UINT16_MAX);
    }
    warnings.insert(warnings.end(), result.warnings.begin(), result.warnings.end());
    if (result.proof) figures = {{kLpScore, result.proof->score}, {kLpBound, result.proof->bound}};
  }
};

class CloudLabeller {
 public:
  CloudLabeller(CloudModel model, const ClassifyOptions& options)
      : classifier_(std::move(model), options.classifier), options_(options) {
    for (const auto& [from, to] : options.remapped) {
      require(std::ranges::count(codes_of(classifier_.model()), from) > 0,
              "class {} cannot be remapped, since the model never gives it", from);
      require(to >= 0, "a class cannot be remapped to {}", to);
    }
  }

  std::vector<Outcome> operator()(std::span<const FileTask> group, const Progress& progress) const {
    if (is_image_file(group[0].input)) throw InputError("this is an image, and the model is for clouds");
    Verdicts verdicts;
    const std::vector<Member> members = judge(group, verdicts, progress);
    std::vector<Outcome> outcomes(group.size());
    for_each_apart(group.size(),
                   [&](std::size_t at) { outcomes[at] = write(members[at], verdicts, group[at], progress); });
    return outcomes;
  }

 private:
  using Member = PouredFiles::Member;

  const CloudModel& model() const { return classifier_.model(); }

  std::string field_in(const CloudFile& file) const {
    const std::string wanted = !options_.label_field.empty() ? options_.label_field : model().label_field;
    const std::string found = file.find_label_field(wanted);
    const bool usual = wanted.empty() || (options_.label_field.empty() && file.format() == "KITTI");
    std::string field = !found.empty() ? found : usual ? "label" : wanted;
    if (found.empty() && !(options_.keep.empty() && options_.only.empty())) {
      throw InputError("it has no field '{}' for --keep or --only to go by", field);
    }
    file.check_room(field, remapped(std::ranges::min(model().codes, {}, [&](Code code) { return remapped(code); })));
    return field;
  }

  Code remapped(Code code) const { return options_.remapped.contains(code) ? options_.remapped.at(code) : code; }

  static bool has_room(const CloudFile& file, const std::string& field, Code code) {
    try {
      file.check_room(field, code);
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  /// Of all that the model can give and the field can hold, so that a new field has one type in every file.
  Code highest_code(const CloudFile& file, const std::string& field) const {
    Code highest = 0;
    for (const Code code : codes_of(model())) {
      if (has_room(file, field, remapped(code))) highest = std::max(highest, remapped(code));
    }
    return highest;
  }

  CloudQuery query_for(const CloudFile& file) const {
    CloudQuery query{.attributes = {}, .units = file.units(options_.units)};
    for (const AttributeRange& attribute : model().attributes) query.attributes.push_back(attribute.name);
    return query;
  }

  std::vector<Member> judge(std::span<const FileTask> group, Verdicts& verdicts, const Progress& progress) const {
    CloudFile file(group[0].input);
    const bool alone = group[0].neighbours.empty();
    if ((alone && file.size() <= options_.classifier.tile_points) || model().objects || !file.triangles().empty()) {
      field_in(file);
      if (file.size() > 0)
        verdicts.take(classifier_.classify(file.read(query_for(file), progress).cloud, progress), file.size());
      std::vector<Member> members;
      members.push_back({std::move(file)});
      members[0].outcome = first_outcome(members[0].file);
      return members;
    }
    PouredFiles files = PouredFiles::of(
        group, layout_of(model()), [&](const CloudFile& each) { return query_for(each); },
        [&](const CloudFile& each) { field_in(each); }, progress);
    const auto take = [&](const Tile& tile, const Classification& result) {
      verdicts.take(result, files.cloud.size(), &tile);
    };
    classifier_.classify(files.cloud, alone ? files.cloud.bounds().low : group[0].corner, take, progress);
    return std::move(files.members);
  }

  Outcome write(const Member& member, const Verdicts& verdicts, const FileTask& task, const Progress& progress) const {
    const CloudFile& file = member.file;
    const auto labels = std::span(verdicts.labels).subspan(member.first_point);
    const auto confidence = std::span(verdicts.confidence).subspan(member.first_point);
    Outcome outcome = member.outcome;
    outcome.warnings.insert(outcome.warnings.end(), verdicts.warnings.begin(), verdicts.warnings.end());
    outcome.figures = verdicts.figures;
    double& mean_confidence = outcome.figures[kMeanConfidence];
    const std::string wanted_field = field_in(file);
    std::vector<Code> codes;
    codes.reserve(verdicts.codes.size());
    for (const Code code : verdicts.codes)
      codes.push_back(has_room(file, wanted_field, remapped(code)) ? remapped(code) : 0);
    std::vector<std::size_t> counts(codes.size());
    std::vector<bool> overruled(file.size());
    const auto code_at = [&](std::size_t point, Code before) {
      const auto listed = [&](const std::vector<Code>& codes) {
        return std::ranges::count(codes, std::max(before, 0)) > 0;
      };
      const Label label = labels[point];
      if (label == kNoLabel) return kNoCode;
      const Code code = codes[label];
      if (listed(options_.keep) || (!options_.only.empty() && !listed(options_.only))) {
        overruled[point] = code != before;
        ++outcome.classes[std::max(before, 0)];
        return kNoCode;
      }
      ++counts[label];
      mean_confidence += confidence[point];
      outcome.replaced += before > 0;
      outcome.changed += before > 0 && code != before;
      return code;
    };
    LabelUpdate update{wanted_field, highest_code(file, wanted_field), code_at};
    if (options_.confidence)
      update.confidence = [&](std::size_t point) {
        return overruled[point] ? 0 : static_cast<float>(confidence[point]) / UINT16_MAX;
      };
    const std::string field = file.write(task.output, update, task.extra(kLabelFile), progress);
    for (std::size_t label = 0; label < counts.size(); ++label) {
      if (counts[label] > 0) outcome.classes[codes[label]] += counts[label];
      if (counts[label] == 0 || codes[label] == remapped(verdicts.codes[label])) continue;
      outcome.warnings.push_back(
          fmt::format("its field '{}' cannot hold class {}, so {} points got 0: see --remap and --forbid", wanted_field,
                      remapped(verdicts.codes[label]), counts[label]));
    }
    mean_confidence /= std::max(1.0, UINT16_MAX * static_cast<double>(std::reduce(counts.begin(), counts.end())));
    if (!task.extra(kColours).empty()) write_colours(task, field, progress);
    if (options_.suggested > 0) suggest(member, verdicts, task, progress);
    return outcome;
  }

  void suggest(const Member& member, const Verdicts& verdicts, const FileTask& task, const Progress& progress) const {
    /// A few hundred points, which take a minute to label.
    constexpr double kSideVoxels = 12;
    if (model().objects) throw InputError("--suggest needs a model of scenes, and this one is of closed meshes");
    const auto verdict_at = [&](std::size_t point) {
      const Label label = verdicts.labels[member.first_point + point];
      return std::pair(label == kNoLabel ? kNoCode : verdicts.codes[label],
                       static_cast<float>(verdicts.confidence[member.first_point + point]) / UINT16_MAX);
    };
    const double side = kSideVoxels * model().voxel_size / member.file.units(options_.units).horizontal_m;
    write_suggestions(member.file, verdict_at, options_.suggested, side, task, progress);
  }

  /// From the file that was written, which alone knows every point's final code.
  static void write_colours(const FileTask& task, const std::string& field, const Progress& progress) {
    const auto columns_of = [](const LabelledCloud& part) {
      std::vector<PlyColumn> columns = position_columns(part.cloud.positions, "double");
      for (const auto& [name, channel] : {std::pair{"red", 2}, std::pair{"green", 1}, std::pair{"blue", 0}}) {
        columns.push_back({name, "uchar", {}});
        for (const Code code : part.codes) columns.back().values.push_back(class_colour(code)[channel]);
      }
      return columns;
    };
    const CloudFile labelled(task.output);
    const std::vector<Triangle> triangles = labelled.triangles();
    AtomicFile file(task.extra(kColours));
    file.stream() << encode_ply_header(columns_of({}), labelled.size(), triangles.size());
    labelled.for_each_part({.attributes = {}, .label_field = field}, [&](const LabelledCloud& part) {
      progress.check();
      file.stream() << encode_ply_rows(columns_of(part));
    });
    file.stream() << encode_ply_faces(triangles);
    file.commit();
  }

  Classifier classifier_;
  ClassifyOptions options_;
};

}  // namespace

Labeller make_cloud_labeller(CloudModel model, const ClassifyOptions& options) {
  if (options.model.empty()) return CloudLabeller(std::move(model), options);
  return about_file(options.model, [&] { return CloudLabeller(std::move(model), options); });
}

}  // namespace terracut
