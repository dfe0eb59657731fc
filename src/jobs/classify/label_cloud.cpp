#include <numeric>

#include "classify/file_task.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/io/new_ply.hpp"
#include "terracut/io/spill_file.hpp"
#include "terracut/report/overlay.hpp"

namespace terracut {
namespace {

/// A whole file's result, in three bytes for each point.
struct Verdicts {
  Labels labels;
  std::vector<std::uint16_t> confidence;

  void resize(std::size_t points) {
    labels.resize(points, kNoLabel);
    confidence.resize(points);
  }
};

class CloudLabeller {
 public:
  CloudLabeller(CloudModel model, const ClassifyOptions& options)
      : classifier_(std::move(model), options.classifier), options_(options) {}

  Outcome operator()(const FileTask& task, const Progress& progress) const {
    if (is_image_file(task.input)) throw InputError("this is an image, and the model is for clouds");
    const CloudFile file(task.input);
    const std::string field = field_in(file);
    Outcome outcome{.count = file.size()};
    if (file.size() == 0) outcome.warnings.emplace_back("the cloud is empty");
    if (!file.caveat().empty()) outcome.warnings.push_back(file.caveat());
    const Verdicts verdicts = file.size() > 0 ? judge(file, task, outcome, progress) : Verdicts();
    write(file, field, verdicts, task, outcome, progress);
    if (!task.colours.empty()) write_colours(task, field, progress);
    return outcome;
  }

 private:
  const CloudModel& model() const { return classifier_.model(); }

  std::string field_in(const CloudFile& file) const {
    const std::string wanted = !options_.label_field.empty() ? options_.label_field : model().label_field;
    const std::string found = file.find_label_field(wanted);
    const bool usual = wanted.empty() || (options_.label_field.empty() && file.format() == "KITTI");
    std::string field = !found.empty() ? found : usual ? "label" : wanted;
    if (found.empty() && !(options_.keep.empty() && options_.only.empty())) {
      throw InputError("it has no field '{}' for --keep or --only to go by", field);
    }
    file.check_room(field, std::ranges::max(model().codes));
    return field;
  }

  CloudQuery query_for(const CloudFile& file) const {
    CloudQuery query{.attributes = {}, .units = file.units(options_.units)};
    for (const AttributeRange& attribute : model().attributes) query.attributes.push_back(attribute.name);
    return query;
  }

  Verdicts judge(const CloudFile& file, const FileTask& task, Outcome& outcome, const Progress& progress) const {
    Verdicts verdicts;
    const auto keep = [&](std::span<const std::int64_t> points, const Classification& result) {
      verdicts.resize(file.size());
      for (std::size_t at = 0; at < result.codes.size(); ++at) {
        const std::int64_t point = points.empty() ? static_cast<std::int64_t>(at) : points[at];
        if (point < 0 || result.codes[at] == kNoCode) continue;
        verdicts.labels[point] = std::ranges::find(model().codes, result.codes[at]) - model().codes.begin();
        verdicts.confidence[point] = static_cast<std::uint16_t>(result.confidence[at] * UINT16_MAX);
      }
      outcome.warnings.insert(outcome.warnings.end(), result.warnings.begin(), result.warnings.end());
      if (result.proof) outcome.proof = {result.proof->score, result.proof->bound};
    };
    const bool large = file.size() > options_.classifier.tile_points;
    if ((!large && task.neighbours.empty()) || model().objects || !file.triangles().empty()) {
      keep({}, classifier_.classify(file.read(query_for(file), progress).cloud, progress));
      return verdicts;
    }

    TiledCloud cloud(model(), large ? make_spill_file(task.output.parent_path()) : nullptr);
    const auto pour = [&](const CloudFile& source, void (TiledCloud::*add)(const Cloud&)) {
      source.for_each_part(query_for(source), [&](const LabelledCloud& part) {
        progress.check();
        (cloud.*add)(part.cloud);
      });
    };
    pour(file, &TiledCloud::add);
    for (const Path& neighbour : task.neighbours) {
      try {
        pour(CloudFile(neighbour), &TiledCloud::add_context);
      } catch (const InputError&) {
        outcome.warnings.push_back(
            fmt::format("its neighbour {} is bad, so it has less context there", neighbour.string()));
      }
    }
    classifier_.classify(cloud, task.neighbours.empty() ? cloud.bounds().low : task.corner, keep, progress);
    return verdicts;
  }

  void write(const CloudFile& file, const std::string& field, const Verdicts& verdicts, const FileTask& task,
             Outcome& outcome, const Progress& progress) const {
    std::vector<std::size_t> counts(model().codes.size());
    std::vector<bool> overruled(file.size());
    const auto code_at = [&](std::size_t point, Code before) {
      const auto listed = [&](const std::vector<Code>& codes) {
        return std::ranges::count(codes, std::max(before, 0)) > 0;
      };
      const Label label = verdicts.labels[point];
      if (label == kNoLabel) return kNoCode;
      const Code code = model().codes[label];
      if (listed(options_.keep) || (!options_.only.empty() && !listed(options_.only))) {
        overruled[point] = code != before;
        ++outcome.classes[std::max(before, 0)];
        return kNoCode;
      }
      ++counts[label];
      outcome.confidence += verdicts.confidence[point];
      outcome.replaced += before > 0;
      outcome.changed += before > 0 && code != before;
      return code;
    };
    LabelUpdate update{field, std::ranges::max(model().codes), code_at};
    if (options_.confidence)
      update.confidence = [&](std::size_t point) {
        return overruled[point] ? 0 : static_cast<float>(verdicts.confidence[point]) / UINT16_MAX;
      };
    file.write(task.output, update, task.label_file, progress);
    for (std::size_t label = 0; label < counts.size(); ++label) outcome.classes[model().codes[label]] += counts[label];
    outcome.confidence /= std::max(1.0, UINT16_MAX * static_cast<double>(std::reduce(counts.begin(), counts.end())));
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
    AtomicFile file(task.colours);
    file.stream() << encode_ply_header(columns_of({}), labelled.size(), triangles.size());
    labelled.for_each_part({.attributes = {}, .label_field = field}, [&](const LabelledCloud& part) {
      progress.check();
      file.stream() << encode_ply_rows(columns_of(part));
    });
    file.stream() << encode_ply_faces(triangles);
    file.commit();
  }

  Classifier classifier_;
  const ClassifyOptions& options_;
};

}  // namespace

Labeller make_cloud_labeller(CloudModel model, const ClassifyOptions& options) {
  return about_file(options.model, [&] { return CloudLabeller(std::move(model), options); });
}

}  // namespace terracut
