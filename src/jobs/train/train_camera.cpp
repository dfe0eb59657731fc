#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <deque>

#include "common/labels.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/stream/pipeline.hpp"
#include "train/train_kinds.hpp"

namespace terracut {
namespace {

/// Neighbouring frames teach much the same, so a longer recording is thinned to at most this many.
constexpr std::size_t kMostFrames = 400;

/// `load` fills in frame number i, and its labels if it has any.
struct TrainingFiles {
  std::vector<std::string> names;
  std::function<void(std::size_t, Frame&, cv::Mat1b&)> load;
};

Summary train_and_save(CameraModel model, const TrainingFiles& files, const TrainOptions& options, Failures& failures,
                       const Progress& progress) {
  model.preset = options.training.preset;
  model.seed = options.training.seed;
  SegmenterOptions settings = with_body_mask(options.segmenter, options.body_mask);
  settings.slack_penalty = options.training.slack_penalty;
  settings.check_applies_to(model.preset);
  Segmenter segmenter(std::move(model), settings);
  const auto frame_at = [&](std::size_t index) {
    std::optional<TrainingFrame> result;
    failures.attempt([&] {
      about_file(files.names[index], [&] {
        Frame frame;
        cv::Mat1b labels;
        files.load(index, frame, labels);
        result = {segmenter.observe(frame), labels};
      });
    });
    return result;
  };
  const std::size_t count = files.names.size();
  const std::vector<double> objectives = segmenter.train(count, frame_at, progress);
  model = segmenter.model();
  const Path saved = save_trained(model, options.out, failures, progress);

  Summary summary{fmt::format("Learned classes {} from {}. Saved {}\n", fmt::join(model.codes, ", "),
                              counted(count, "image"), saved.string()),
                  {{"model", saved.string()}, {"images", count}, {"classes", model.codes}},
                  failures.messages()};
  if (!objectives.empty()) summary.data["objective"] = objectives.back();
  return summary;
}

std::vector<std::uint8_t> codes_in(std::span<const std::pair<Path, Path>> pairs, const CodeRules& rules,
                                   Failures& failures) {
  std::array<std::atomic<bool>, 256> present{};
  tbb::parallel_for(std::size_t{0}, pairs.size(), [&](std::size_t index) {
    failures.attempt([&] {
      const cv::Mat1b codes = read_label_image(pairs[index].second, rules);
      for (const std::uint8_t code : std::span(codes[0], codes.total())) {
        if (!present[code]) present[code] = true;
      }
    });
  });
  std::vector<std::uint8_t> codes;
  for (int code = 1; code < 256; ++code) {
    if (present[code]) codes.push_back(code);
  }
  return codes;
}

}  // namespace

Summary train_on_images(const TrainOptions& options, const Progress& progress) {
  const ByName labels(find_inputs({&options.labels, 1}, is_image_file, "label images"));
  const std::vector<Input> images = find_inputs(options.inputs, is_image_file, "images", options.labels);
  std::vector<std::pair<Path, Path>> pairs;
  for (const Input& image : images) {
    const Path* label = labels.find(image.relative);
    if (label == nullptr) label = labels.find(image.relative.filename());
    if (label != nullptr) pairs.emplace_back(image.path, *label);
  }
  if (pairs.empty()) throw InputError("{}: no file here has the name of an image", options.labels.string());
  if (pairs.size() < images.size()) {
    progress.warn(fmt::format("{} of {} have no labels, and are left out", images.size() - pairs.size(),
                              counted(images.size(), "image")));
  }

  Failures failures(progress);
  const std::vector<std::uint8_t> codes = codes_in(pairs, options.codes, failures);
  if (codes.size() < 2) {
    throw InputError("{}: the labels hold {}, and learning needs at least two (0 is unlabelled)",
                     options.labels.string(), codes.empty() ? "no class" : "one class");
  }
  TrainingFiles files;
  for (const auto& pair : pairs) files.names.push_back(pair.first.string());
  files.load = [&](std::size_t index, Frame& frame, cv::Mat1b& image_codes) {
    frame.left = read_picture(pairs[index].first);
    image_codes = read_label_image(pairs[index].second, options.codes);
    if (image_codes.size() != frame.left.size()) {
      throw InputError("it is {}x{}, but its labels are {}x{}", frame.left.cols, frame.left.rows, image_codes.cols,
                       image_codes.rows);
    }
  };
  return train_and_save({.codes = codes, .self_taught = false}, files, options, failures, progress);
}

Summary train_on_recordings(const TrainOptions& options, const Progress& progress) {
  struct Taken {
    const Recording* recording;
    PendingFrame frame;
  };
  std::deque<Recording> recordings;
  std::vector<Taken> frames;
  std::size_t every = 1;
  std::size_t seen = 0;
  for (const Path& input : options.inputs) {
    Recording& recording = recordings.emplace_back(input, options.layout, options.sensor);
    if (!recording.caveat().empty()) progress.warn(recording.caveat());
    while (std::optional<PendingFrame> frame = recording.next()) {
      if (seen++ % every == 0) frames.push_back({&recording, std::move(*frame)});
      if (frames.size() <= kMostFrames) continue;
      std::erase_if(frames, [index = 0](const Taken&) mutable { return index++ % 2 == 1; });
      every *= 2;
    }
  }
  Failures failures(progress);
  TrainingFiles files{.load = [&](std::size_t index, Frame& frame, cv::Mat1b& /*labels*/) {
    frame = frames[index].recording->load(frames[index].frame);
  }};
  for (const Taken& taken : frames) files.names.push_back("frame " + taken.frame.name);
  return train_and_save({}, files, options, failures, progress);
}

}  // namespace terracut
