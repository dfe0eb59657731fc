#include "terracut/jobs/evaluate.hpp"

#include <fmt/format.h>

#include "common/inputs.hpp"
#include "common/labels.hpp"
#include "common/scores.hpp"
#include "common/unread_files.hpp"
#include "eval/terrain_scores.hpp"
#include "outputs/output_folder.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/report/cloud_picture.hpp"
#include "terracut/report/overlay.hpp"
#include "terracut/report/page.hpp"

namespace terracut {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMostPictured = 8;
/// Of a larger cloud, an even sample is drawn, and checked for being the same points.
constexpr std::size_t kMostSampled = 2'000'000;

bool holds_labels(const Path& path) {
  return is_cloud_file(path) || extension_of(path) == ".png" || extension_of(path).starts_with(".tif");
}

/// Counts pairs of users' codes, which may be any size, in a Confusion.
class Tally {
 public:
  void add(Code truth, Code result) {
    if (truth != kNoCode) confusion_.add(index_of(truth), index_of(result));
  }
  Scores scores() const { return {confusion_, codes_}; }
  Code code_at(std::uint8_t index) const { return codes_[index]; }
  std::uint8_t index_of(Code code) {
    const auto index = std::ranges::find(codes_, code) - codes_.begin();
    if (index == 256) throw InputError("there are over 256 different codes, so these are not class labels");
    if (index == std::ssize(codes_)) codes_.push_back(code);
    return static_cast<std::uint8_t>(index);
  }

 private:
  Confusion confusion_;
  std::vector<Code> codes_;
};

/// Up to a shift, and to the rounding that another format or precision brings.
bool same_points(const Cloud& one, const Cloud& other) {
  const Bounds bounds = bounds_of(one);
  const Position corner = bounds_of(other).low;
  const double tolerance =
      0.02 * std::hypot(bounds.high[0] - bounds.low[0], bounds.high[1] - bounds.low[1], bounds.high[2] - bounds.low[2]);
  std::size_t moved = 0;
  for (std::size_t point = 0; point < one.positions.size(); ++point) {
    const auto gap = [&](int axis) {
      return one.positions[point][axis] - bounds.low[axis] - other.positions[point][axis] + corner[axis];
    };
    const auto raw = [&](int axis) { return one.positions[point][axis] - other.positions[point][axis]; };
    moved += std::min(std::hypot(gap(0), gap(1), gap(2)), std::hypot(raw(0), raw(1), raw(2))) > tolerance;
  }
  return moved <= one.positions.size() / 100;
}

struct Picture {
  cv::Mat3b image;
  std::string caption;
};

class Evaluator {
 public:
  Evaluator(const EvaluateOptions& options, const Progress& progress)
      : options_(options),
        progress_(progress),
        terrain_(options, progress),
        backdrops_(options.images.empty() ? std::vector<Input>()
                                          : find_inputs({&options.images, 1}, is_image_file, "images")) {}

  /// Returns the overlay of errors, if that is `wanted` or `pictured`.
  cv::Mat3b add_images(const Input& truth_file, const Path& result_file, bool pictured, bool wanted) {
    const cv::Mat1b truth = read_codes(truth_file.path);
    const cv::Mat1b result = read_codes(result_file);
    if (truth.size() != result.size()) {
      throw InputError("{}: it is {}x{}, but the truth is {}x{}", result_file.string(), result.cols, result.rows,
                       truth.cols, truth.rows);
    }
    const auto code = [](std::uint8_t value) { return value == 0 ? kNoCode : value; };
    for (std::size_t at = 0; at < truth.total(); ++at) tally_.add(code(truth.data[at]), code(result.data[at]));
    if (!pictured && !wanted) return {};

    const Path* backdrop = backdrops_.find(truth_file.relative);
    const cv::Mat image = backdrop != nullptr ? read_picture(*backdrop) : cv::Mat1b(truth.size(), 128);
    cv::Mat3b errors = about_file(truth_file.path, [&] { return error_overlay(image, truth, result); });
    if (pictured) add_pictures(truth_file, {overlay(image, truth), overlay(image, result), errors});
    return errors;
  }

  void add_clouds(const Input& truth_file, const Path& result_file, bool pictured) {
    const CloudFile file(truth_file.path);
    progress_.check();
    const CloudFile other(result_file);
    const std::string truth_field = label_field_of(file, truth_file.path, options_.codes.label_field);
    const std::string result_field = label_field_of(
        other, result_file, options_.result_field.empty() ? options_.codes.label_field : options_.result_field);
    fields_ = fmt::format("Compared the result's field '{}' with the truth's '{}'.\n", result_field, truth_field);
    if (file.size() != other.size())
      throw InputError("{}: it has {} points, but the truth has {}", result_file.string(), other.size(), file.size());

    const std::optional<Units> units = terrain_units(file, truth_field);
    TerrainComparison comparison = TerrainScores::new_comparison(units ? file.size() : 0);
    // The file counts only once it is known to be sound.
    Tally tally = tally_;
    std::vector<std::uint8_t> truths;
    truths.reserve(file.size());
    const auto [cloud, truth] = read_sample(file, truth_field, [&](const LabelledCloud& part) {
      for (std::size_t at = 0; at < part.codes.size(); ++at)
        truths.push_back(tally.index_of(part.cloud.usable(at) ? options_.codes.apply(part.codes[at]) : kNoCode));
      if (units) comparison.add_reference(TerrainScores::ground_in(part, options_.codes, *units));
    });
    std::size_t next = 0;
    const auto [other_cloud, result] = read_sample(other, result_field, [&](const LabelledCloud& part) {
      for (const Code code : part.codes) tally.add(tally.code_at(truths.at(next++)), options_.codes.apply(code));
      if (units) comparison.add_ground(TerrainScores::ground_in(part, options_.codes, *units));
    });
    if (!same_points(cloud, other_cloud))
      throw InputError("{}: its points are not those of the truth, in the same order", result_file.string());
    if (units) about_file(truth_file.path, [&] { terrain_.add_file(truth_file.relative, comparison, pictured); });
    tally_ = std::move(tally);
    asprs_ = units && !options_.terrain;

    std::array<std::vector<cv::Vec3b>, 3> colours;
    for (std::size_t point = 0; pictured && point < truth.size(); ++point) {
      colours[0].push_back(class_colour(truth[point]));
      colours[1].push_back(class_colour(result[point]));
      colours[2].push_back(truth[point] == kNoCode || truth[point] == result[point] ? class_colour(0)
                                                                                    : cv::Vec3b(140, 0, 0));
    }
    std::array<cv::Mat3b, 3> pictures;
    for (std::size_t at = 0; pictured && at < pictures.size(); ++at) {
      progress_.check();
      pictures[at] = draw_cloud(cloud, colours[at]);
    }
    if (pictured) add_pictures(truth_file, pictures);
  }

  Scores scores() const { return {tally_.scores().confusion, tally_.scores().codes, asprs_}; }
  TerrainScores& terrain() { return terrain_; }
  const std::string& fields() const { return fields_; }

  std::string as_html(bool clouds) const {
    Page page("terracut eval " + options_.result.string());
    terrain_.add_to(page);
    if (options_.truth.empty()) return page.html();
    if (!terrain_.empty()) page.heading("Classes");
    page.paragraph(scores().headline());
    page.table(scores().by_class());
    page.heading("Confusion matrix");
    page.table(scores().matrix());
    page.heading("Pictures");
    std::vector<std::pair<std::string, cv::Vec3b>> legend;
    for (const Code code : std::set(scores().codes.begin(), scores().codes.end())) {
      if (code != kNoCode)
        legend.emplace_back(fmt::format("class {}", code), clouds ? class_colour(code) : mask_colour(code));
    }
    if (!clouds) legend.emplace_back("wrongly called 1 (ground)", cv::Vec3b(255, 255, 0));
    legend.emplace_back(clouds ? "error" : "any other error", cv::Vec3b(140, 0, 0));
    page.legend(legend);
    for (const Picture& picture : pictures_) {
      page.picture(picture.image, picture.caption);
      if (picture.caption.ends_with("errors")) page.paragraph("");
    }
    return page.html();
  }

 private:
  cv::Mat1b read_codes(const Path& path) const { return read_label_image(path, options_.codes); }

  /// Gives every part to `visit`, and returns a sample with the user's rules applied to its codes.
  LabelledCloud read_sample(const CloudFile& file, const std::string& field,
                            const std::function<void(const LabelledCloud&)>& visit) const {
    const std::size_t stride = file.size() / kMostSampled + 1;
    LabelledCloud sample;
    std::size_t next = 0;
    file.for_each_part({.attributes = {}, .label_field = field}, [&](const LabelledCloud& part) {
      progress_.check();
      visit(part);
      std::vector<int> chosen;
      for (; next < part.codes.size(); next += stride) chosen.push_back(static_cast<int>(next));
      next -= part.codes.size();
      sample.append(part.select(chosen));
    });
    for (Code& code : sample.codes) code = options_.codes.apply(code);
    return sample;
  }

  /// Empty if the file's terrain is not to be compared.
  std::optional<Units> terrain_units(const CloudFile& file, const std::string& field) const {
    if (options_.terrain) return file.units(options_.units);
    try {
      if (field == "classification" && file.format().starts_with("LA")) return file.units(options_.units);
    } catch (const InputError& error) {
      progress_.warn(fmt::format("{}. So it gets no terrain error", error.what()));
    }
    return std::nullopt;
  }

  void add_pictures(const Input& file, const std::array<cv::Mat3b, 3>& images) {
    for (std::size_t at = 0; at < images.size(); ++at) {
      pictures_.push_back(
          {images[at], fmt::format("{}: {}", file.relative.string(), std::array{"truth", "result", "errors"}[at])});
    }
  }

  const EvaluateOptions& options_;
  const Progress& progress_;
  TerrainScores terrain_;
  ByName backdrops_;
  Tally tally_;
  std::string fields_;
  bool asprs_ = false;
  std::vector<Picture> pictures_;
};

}  // namespace

Summary evaluate(const EvaluateOptions& options, const Progress& progress) {
  const bool has_truth = !options.truth.empty();
  require(has_truth || !options.check_points.empty(), "eval needs --truth or --check-points");
  if (has_truth) warn_of_unread_files({&options.truth, 1}, {}, progress);
  const std::vector<Input> truths =
      has_truth ? find_inputs({&options.truth, 1}, holds_labels, "label images or clouds") : std::vector<Input>();
  const Path results_path = fs::is_directory(options.result / "mask") ? options.result / "mask" : options.result;
  std::vector<Input> results = find_inputs({&results_path, 1}, holds_labels, "label images or clouds");
  if (has_truth && !fs::is_directory(options.truth) && !fs::is_directory(results_path))
    results[0].relative = truths[0].relative;
  const ByName result_of(results);

  const Path beside = fs::is_directory(options.result)
                          ? options.result
                          : (options.result.has_parent_path() ? options.result.parent_path() : ".");
  const Path report = (options.out.empty() ? beside : options.out) / "eval.html";
  const Origin origin{"eval",
                      fmt::format("{} and {}", resolved(has_truth ? options.truth : options.check_points).string(),
                                  resolved(results_path).string())};
  const auto errors_of = [&](const Input& truth) {
    const bool drawn = !options.out.empty() && !is_cloud_file(truth.path);
    return drawn ? (options.out / "errors" / truth.relative).replace_extension(".png") : Path();
  };
  const auto open_folder = [&] {
    auto folder = std::make_unique<OutputFolder>(report.parent_path(), progress);
    for (const Input& file : results) folder->protect(file.path);
    for (const Input& file : truths) folder->protect(file.path);
    if (!options.images.empty()) folder->protect(options.images);
    folder->claim(report, origin);
    for (const Input& truth : truths) {
      if (errors_of(truth).empty()) continue;
      folder->reserve(errors_of(truth), truth.path);
      folder->claim(errors_of(truth), origin);
    }
    folder->make_room();
    return folder;
  };
  std::unique_ptr<OutputFolder> folder = options.out.empty() ? nullptr : open_folder();

  Evaluator evaluator(options, progress);
  Failures failures(progress);
  for (std::size_t index = 0; index < truths.size(); ++index) {
    const Input& truth = truths[index];
    const bool pictured = index % ((truths.size() + kMostPictured - 1) / kMostPictured) == 0;
    failures.attempt([&] {
      const Path* result = result_of.find(truth.relative);
      if (result == nullptr)
        throw InputError("{}: {} has no result of that name", truth.path.string(), results_path.string());
      if (is_cloud_file(truth.path)) return evaluator.add_clouds(truth, *result, pictured);
      const Path errors = errors_of(truth);
      const cv::Mat3b picture = evaluator.add_images(truth, *result, pictured, !errors.empty());
      if (!errors.empty()) folder->write(errors, encode_png(picture), origin);
    });
    progress.advance("files", index + 1, truths.size());
  }

  const Scores scores = evaluator.scores();
  if (has_truth && scores.confusion.total() == 0) {
    throw InputError("{}: {}", options.truth.string(),
                     failures.messages().empty() ? "nothing here is labelled" : "no file could be scored");
  }
  Summary summary{.failures = failures.messages()};
  if (has_truth) {
    summary.text = fmt::format("{}\n{}\n{}\n{}", scores.headline(), evaluator.fields(), as_text(scores.by_class()),
                               as_text(scores.matrix()));
    summary.data = scores.as_json();
  }
  if (!options.check_points.empty())
    evaluator.terrain().add_check_points(find_inputs({&results_path, 1}, is_cloud_file, "clouds"));
  evaluator.terrain().add_to(summary);
  try {
    if (!folder) folder = open_folder();
    folder->write(report, evaluator.as_html(!has_truth || is_cloud_file(truths[0].path)), origin);
    summary.text += fmt::format("\nSee {}\n", report.string());
    summary.data["report"] = report.string();
  } catch (const OutputError& error) {
    // Results may lie where they can only be read, and the scores are what was asked for.
    if (!options.out.empty()) throw;
    progress.warn(fmt::format("{}. Give --out DIR for the report", error.what()));
  }
  return summary;
}

}  // namespace terracut
