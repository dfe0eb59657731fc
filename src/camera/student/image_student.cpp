

#include <opencv2/imgproc.hpp>

#include "features/texture.hpp"
#include "student/student.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

constexpr int kLevels = 7;
struct Glance {
  int level;
  cv::Point offset;
};
/// Besides each scale around a node, it looks at what is above, below and beside it.
const std::array<Glance, 8> kGlances = {
    {{2, {0, -6}}, {2, {0, 6}}, {3, {0, -16}}, {3, {0, 16}}, {4, {-28, 0}}, {4, {28, 0}}, {5, {0, -48}}, {5, {0, 48}}}};
constexpr int kDimension = (kLevels + static_cast<int>(kGlances.size())) * TexturePyramid::kChannels + 2;

constexpr std::size_t kDrawnNodes = 800'000;
/// Varied copies of the images, in all.
constexpr std::size_t kVariations = 2000;
constexpr std::size_t kPatches = 240;
constexpr int kPatchSide = 48;

void describe(const TexturePyramid& texture, cv::Point node, float* out) {
  const cv::Size2f size = texture.size();
  *out++ = 4 * (static_cast<float>(node.y) / size.height - 0.5F);
  *out++ = 4 * (static_cast<float>(node.x) / size.width - 0.5F);
  for (int level = 0; level < kLevels; ++level) out = texture.sample(level, node, out);
  for (const auto& [level, offset] : kGlances) out = texture.sample(level, node + offset, out);
}

Scene scene_of(const TexturePyramid& texture, cv::Rect nodes) {
  return texture.scene_of(nodes, kDimension, [&](cv::Point node, float* out) { describe(texture, node, out); });
}

/// The same scene as another camera might have taken it: mirrored, closer, and in other light.
struct Variation {
  TexturePyramid texture;
  cv::Mat1b truth;

  static Variation of(const View& view, Random& random) {
    cv::Mat1b truth = cv::Mat1b(view.truth, true).reshape(1, view.image.coarse.rows);
    const float zoom = std::exp(random.uniform(0, 0.3F));
    const cv::Size part(cv::Size2f(truth.size()) / zoom);
    const cv::Rect crop({static_cast<int>(random.below(truth.cols - part.width + 1)),
                         static_cast<int>(random.below(truth.rows - part.height + 1))},
                        part);
    cv::Mat3b image = view.image.fine(cv::Rect(crop.tl() * 2, crop.size() * 2)).clone();
    truth = truth(crop).clone();
    if (random.below(2) == 0) {
      cv::flip(image, image, 1);
      cv::flip(truth, truth, 1);
    }
    cv::Mat3b table(1, 256);
    const float light = std::exp(0.2F * random.normal());
    const float gamma = std::exp(0.15F * random.normal());
    for (int channel = 0; channel < 3; ++channel) {
      const float gain = 128 * light * std::exp(0.04F * random.normal());
      for (int value = 0; value < 256; ++value)
        table(value)[channel] = cv::saturate_cast<std::uint8_t>(gain * std::pow(value / 128.0, gamma));
    }
    cv::LUT(image, table, image);
    return {TexturePyramid(image, kLevels), truth};
  }

  void draw_nodes(std::size_t count, Random& random, Example& drawn) const {
    std::vector<cv::Point> labelled;
    cv::findNonZero(truth != kNoLabel, labelled);
    Features nodes = Features::dense(std::min(count, labelled.size()), kDimension);
    for (std::size_t row = 0; row < nodes.rows(); ++row) {
      const cv::Point node = labelled[random.below(labelled.size())];
      describe(texture, node, nodes.row(row));
      drawn.truth.push_back(truth(node));
    }
    drawn.scene.nodes.append(nodes);
  }

  Example draw_patch(Random& random) const {
    const cv::Size size(std::min(kPatchSide, truth.cols), std::min(kPatchSide, truth.rows));
    const cv::Rect patch({static_cast<int>(random.below(truth.cols - size.width + 1)),
                          static_cast<int>(random.below(truth.rows - size.height + 1))},
                         size);
    const cv::Mat1b labels = truth(patch);
    return {scene_of(texture, patch), {labels.begin(), labels.end()}};
  }
};

/// Our model for a user's own labels, of any classes.
class ImageStudent : public Student {
 public:
  ImageStudent(CameraModel& model, const SegmenterOptions& options)
      : learner_(take_learner(
            model, {static_cast<int>(model.codes.size()), kDimension, {64, 32}, TexturePyramid::kEdgeFeatures})),
        slack_penalty_(options.slack_penalty.value_or(2e3)),
        seed_(model.seed) {}

  std::any study(const View& /*view*/) const override { return {}; }

  Guess guess(const View& view, Random /*random*/) const override {
    const TexturePyramid texture(view.image.fine, kLevels);
    const Scene scene = scene_of(texture, {{}, texture.size()});
    Potentials potentials;
    learner_.network().evaluate(scene, potentials);

    return Guess::by_cut(*scene.graph, potentials);
  }

  void learn(const View& /*view*/, Random /*random*/) override {
    throw ArgumentError("this model learns from labelled images only");
  }

  std::vector<double> train(std::size_t count, const Views& views, const Progress& progress) override {
    const std::size_t variations = std::clamp<std::size_t>(kVariations / count, 1, 40);
    std::vector<Example> drawn(count);
    std::vector<std::vector<Example>> patches_of(count);
    for_each_view(count, views, progress, [&](std::size_t index, const View& view) {
      Random random(seed_, index);
      const std::size_t patches = std::min(variations, (index + 1) * kPatches / count - index * kPatches / count);
      for (std::size_t turn = 0; turn < variations; ++turn) {
        const Variation variation = Variation::of(view, random);
        variation.draw_nodes(std::clamp<std::size_t>(kDrawnNodes / (count * variations), 1, 2000), random,
                             drawn[index]);
        if (turn < patches) patches_of[index].push_back(variation.draw_patch(random));
      }
    });

    Example all;
    std::vector<Example> patches;
    for (std::size_t index = 0; index < count; ++index) {
      if (!drawn[index].truth.empty()) all.scene.nodes.append(std::exchange(drawn[index].scene.nodes, {}));
      std::ranges::copy(drawn[index].truth, std::back_inserter(all.truth));
      std::ranges::move(patches_of[index], std::back_inserter(patches));
    }
    if (all.truth.empty()) return {};
    const ClassCosts costs = balancing_costs(count_labels(all.truth, learner_.network().shape.classes), 0.2F);
    const int steps = std::min(5000, 300 + static_cast<int>(all.truth.size() / 100));
    std::vector<double> objectives = train_nodes(
        learner_, all.scene.nodes, all.truth, {.slack_penalty = slack_penalty_, .node_rate = 0.003F, .costs = costs},
        {.steps = steps, .examples_per_step = 1024, .seed = seed_}, 0.2F, progress);
    if (patches.empty()) return objectives;
    learner_ = Learner(learner_.network());
    return train_batch(learner_, patches,
                       {.slack_penalty = slack_penalty_, .node_rate = 1e-4F, .edge_rate = 0.1F, .costs = costs},
                       {.steps = 100, .examples_per_step = 12, .seed = seed_}, progress);
  }

  void store(CameraModel& model) const override { model.learner = learner_.state(); }

 private:
  Learner learner_;
  double slack_penalty_;
  std::uint64_t seed_;
};

}  // namespace

std::unique_ptr<Student> make_image_student(CameraModel& model, const SegmenterOptions& options) {
  return std::make_unique<ImageStudent>(model, options);
}

}  // namespace terracut
