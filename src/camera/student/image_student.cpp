

#include <opencv2/imgproc.hpp>

#include "student/student.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

constexpr std::size_t kDrawnNodes = 500'000;
/// Varied copies of the images, in all.
constexpr std::size_t kVariations = 1400;
constexpr std::size_t kPatches = 240;
constexpr int kPatchSide = 48;

Scene scene_of(const Appearance& appearance, cv::Rect nodes) {
  return appearance.texture->scene_of(nodes, appearance.dimension,
                                      [&](cv::Point node, float* out) { appearance.describe(node, {}, out); });
}

/// The same scene as another camera might have taken it: mirrored, closer, and in other light.
struct Variation {
  Appearance appearance;
  cv::Mat1b truth;

  static Variation of(const View& view, const FeatureSet& features, Random& random) {
    cv::Mat1b truth = cv::Mat1b(view.truth, true).reshape(1, view.image.coarse.rows);
    const float zoom = std::exp(random.uniform(0, 0.3F));
    const cv::Size part(cv::Size2f(truth.size()) / zoom);
    const cv::Rect crop({static_cast<int>(random.below(truth.cols - part.width + 1)),
                         static_cast<int>(random.below(truth.rows - part.height + 1))},
                        part);
    const int scale = view.image.sharp.cols / truth.cols;
    cv::Mat3b image = view.image.sharp(cv::Rect(crop.tl() * scale, crop.size() * scale)).clone();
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
    WorkingImage varied{.sharp = image};
    cv::resize(image, varied.fine, truth.size() * 2, 0, 0, cv::INTER_AREA);
    return {features.appearance_of(varied), truth};
  }

  void draw_nodes(std::size_t count, Random& random, Example& drawn) const {
    std::vector<cv::Point> labelled;
    cv::findNonZero(truth != kNoLabel, labelled);
    Features nodes = Features::dense(std::min(count, labelled.size()), appearance.dimension);
    for (std::size_t row = 0; row < nodes.rows(); ++row) {
      const cv::Point node = labelled[random.below(labelled.size())];
      appearance.describe(node, {}, nodes.row(row));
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
    return {scene_of(appearance, patch), {labels.begin(), labels.end()}};
  }
};

/// Our model for a user's own labels, of any classes.
class ImageStudent : public Student {
 public:
  ImageStudent(CameraModel& model, const FeatureSet& features, std::optional<double> slack_penalty)
      : learner_(take_learner(
            model,
            {static_cast<int>(model.codes.size()), features.dimension(), {64, 32}, TexturePyramid::kEdgeFeatures})),
        slack_penalty_(slack_penalty.value_or(2e3)),
        features_(features),
        seed_(model.seed) {}

  Guess guess(const View& view, Random /*random*/) const override {
    const Scene scene = scene_of(*view.appearance, {{}, view.image.coarse.size()});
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
        const Variation variation = Variation::of(view, features_, random);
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
  const FeatureSet& features_;
  std::uint64_t seed_;
};

}  // namespace

std::unique_ptr<Student> make_image_student(CameraModel& model, const FeatureSet& features,
                                            std::optional<double> slack_penalty) {
  return std::make_unique<ImageStudent>(model, features, slack_penalty);
}

}  // namespace terracut
