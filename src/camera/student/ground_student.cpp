#include <opencv2/imgproc.hpp>

#include "student/scaled_view.hpp"
#include "terracut/base/error.hpp"
#include "terracut/camera/features/colour_bins.hpp"

namespace terracut {
namespace {

constexpr int kHiddenUnits = 32;
constexpr std::size_t kMemoryPerClass = 20'000;
constexpr std::size_t kMemoryHorizon = 50 * kMemoryPerClass;
/// Calling an obstacle ground is the worse mistake, so ground must lead by this much.
constexpr float kCaution = 0.3F;

/// Steps on single nodes for each frame, which keep up with a change of terrain within a few frames.
constexpr int kStepsPerFrame = 24;
/// A new model has the most to learn, so its first frame gets this many times the steps.
constexpr int kFirstFrameEffort = 7;
/// Of each class, in each step. Most come from the memory, so that one view does not take over.
constexpr std::size_t kFreshPerStep = 48;
constexpr std::size_t kRememberedPerStep = 80;

using enum ScaledView::Scale;

std::vector<float> thumbnail_of(const WorkingImage& image) {
  cv::Mat small;
  cv::resize(image.coarse, small, {64, 32}, 0, 0, cv::INTER_LINEAR);
  return small.reshape(1, 1);
}

/// Whether enough of the view has changed, and not just its exposure, for the robot to have moved.
bool has_moved(const std::vector<float>& before, const std::vector<float>& now) {
  if (before.size() != now.size()) return true;
  const auto gain = static_cast<float>(cv::sum(before)[0] / (cv::sum(now)[0] + 1));
  std::size_t changed = 0;
  for (std::size_t at = 0; at < now.size(); ++at) changed += std::abs(gain * now[at] - before[at]) > 10;
  return changed > now.size() / 5;
}

/// Our self-taught model: hidden-layer scores, learned from this frame and from a memory of earlier ones.
class GroundStudent : public Student {
 public:
  GroundStudent(CameraModel& model, const FeatureSet& features, std::optional<double> slack_penalty)
      : learner_(take_learner(model, {2,
                                      features.dimension() + static_cast<int>(model.features.mean.size()),
                                      {kHiddenUnits},
                                      TexturePyramid::kEdgeFeatures})),
        memory_(std::exchange(model.memory, {})),
        features_(features),
        slack_penalty_(slack_penalty.value_or(1e4)),
        seed_(model.seed) {
    if (memory_.colours.counts.empty()) memory_.colours = Histogram::empty(kColourBins, 2);
    require(memory_.colours.classes == 2 && memory_.colours.counts.size() == std::size_t{2} * kColourBins &&
                memory_.replay.rows.size() <= 2,
            "the model's memory does not fit its classes");
  }

  bool learns_from_afar() const override { return true; }

  Guess guess(const View& view, Random /*random*/) const override {
    if (!view.ground) return {};
    const ScaledView whole(view, *view.ground, kAsSeen);
    const Scene scene = whole.as_example().scene;
    Potentials potentials;
    learner_.network().evaluate(scene, potentials);
    hold_what_is_known(whole, potentials);
    Guess guess = Guess::by_cut(*scene.graph, potentials);
    const Features colours = colour_bins(view.image.coarse);
    const std::size_t sky = colours.rows() - guess.labels.size();
    doubt_new_colours(std::span(colours.positions).subspan(sky), guess.confidence);
    guess.labels.insert(guess.labels.begin(), sky, kObstacleLabel);
    guess.confidence.insert(guess.confidence.begin(), sky, 1);
    return guess;
  }

  /// By node scores, on a sample of the nodes below the sky.
  double accuracy(const View& view, Random /*random*/) const override {
    constexpr int kEvery = 7;
    if (!view.ground) return 0;
    const ScaledView whole(view, *view.ground, kAsSeen);
    const cv::Rect area = whole.below_the_sky();
    Features nodes = Features::dense(0, whole.dimension());
    Labels truth;
    for (int index = 0; index < area.area(); index += kEvery) {
      const cv::Point node(index % area.width, area.y + index / area.width);
      if (whole.truth(node) == kNoLabel) continue;
      nodes.values.resize(nodes.values.size() + nodes.dimension);
      whole.describe(node, nodes.row(truth.size()));
      truth.push_back(whole.truth(node));
    }
    std::vector<float> scores;
    learner_.network().score_nodes(nodes, scores);
    return share_right(truth, best_of_each(2, scores));
  }

  std::vector<std::size_t> taught_by(const View& view, int classes) const override {
    if (!view.ground) return {};
    const ScaledView whole(view, *view.ground, kAsSeen);
    Labels truth;
    for (int y = 0; y < whole.size().height; ++y) {
      for (int x = 0; x < whole.size().width; ++x) truth.push_back(whole.truth_or_sky({x, y}));
    }
    return count_labels(truth, classes);
  }

  void learn(const View& view, Random random) override {
    if (!view.ground) return;
    const ScaledView whole(view, *view.ground, kAsSeen);
    const ScaledView distant(view, *view.ground, kFromAfar);
    Example drawn{{.nodes = Features::dense(0, whole.dimension())}};
    for (const ScaledView* scaled : {&whole, &distant}) scaled->draw_nodes(random, drawn);
    Replay fresh;
    fresh.offer(drawn.scene.nodes, drawn.truth, kMemoryPerClass, kMemoryHorizon, random);
    remember(view, drawn, random);

    const int effort = learner_.state().steps == 0 ? kFirstFrameEffort : 1;
    for (int step = 0; step < kStepsPerFrame * effort; ++step) step_on_nodes(fresh, random);
    const Example scene = distant.as_example();
    for (int step = 0; step < effort; ++step) {
      learner_.step(std::array{&scene},
                    {.slack_penalty = 1e5, .node_rate = 5e-4F, .edge_rate = 0.1F, .filter = 0.5F, .proximal = true});
    }
  }

  /// Learns online from the frames in random order, and then from its memory of them all.
  std::vector<double> train(std::size_t count, const Views& views, const Progress& progress) override {
    Random random(seed_);
    const std::vector<std::size_t> order = random.permutation(count);
    for (std::size_t done = 0; done < count; ++done) {
      if (const std::optional<View> view = views(order[done])) learn(*view, Random(seed_, done));
      progress.advance("frames", done + 1, count);
    }
    std::vector<double> objectives(1000);
    for (double& objective : objectives) objective = step_on_nodes({}, random);
    return objectives;
  }

  void store(CameraModel& model) const override {
    model.learner = learner_.state();
    model.memory = memory_;
  }

 private:
  void remember(const View& view, const Example& drawn, Random& random) {
    memory_.colours.add(colour_bins(view.image.coarse), view.truth);
    // A parked robot would fill the memory with one view.
    std::vector<float> now = thumbnail_of(view.image);
    if (!has_moved(memory_.thumbnail, now)) return;
    memory_.thumbnail = std::move(now);
    memory_.replay.offer(drawn.scene.nodes, drawn.truth, kMemoryPerClass, kMemoryHorizon, random);
  }

  double step_on_nodes(const Replay& fresh, Random& random) {
    Features nodes;
    Labels truth;
    fresh.draw(kFreshPerStep, random, nodes, truth);
    memory_.replay.draw(kRememberedPerStep, random, nodes, truth);
    for (std::size_t row = 0; row < truth.size(); ++row)
      features_.vary(nodes.row(row), truth[row] == kObstacleLabel, random);
    const Example example = Example::independent(std::move(nodes), std::move(truth));
    return learner_.step(std::array{&example}, {.slack_penalty = slack_penalty_, .node_rate = 0.005F, .edge_rate = 0});
  }

  /// Fixes taught nodes and the sky, whose labels then spread along the edges. Other scores are limited, so that no
  /// node outvotes all its neighbours.
  static void hold_what_is_known(const ScaledView& whole, Potentials& potentials) {
    constexpr float kCertain = 30;
    constexpr float kSurest = 3;
    const cv::Rect nodes = whole.below_the_sky();
    float* scores = potentials.scores.data();
    for (int y = nodes.y; y < nodes.br().y; ++y) {
      for (int x = 0; x < nodes.width; ++x, scores += 2) {
        const Label taught = whole.truth({x, y});
        const Label held = taught == kNoLabel && whole.in_the_sky({x, y}) ? kObstacleLabel : taught;
        const float lead = std::clamp(scores[kGroundLabel] - scores[kObstacleLabel], -kSurest, kSurest) - kCaution;
        scores[kGroundLabel] = held == kNoLabel ? lead : held == kGroundLabel ? kCertain : -kCertain;
        scores[kObstacleLabel] = 0;
      }
    }
  }

  /// A score says nothing of a colour that the model has never met.
  void doubt_new_colours(std::span<const std::uint16_t> bins, std::vector<float>& confidence) const {
    constexpr float kHalfFamiliar = 3;
    for (std::size_t node = 0; node < bins.size(); ++node) {
      const std::uint64_t* counts = &memory_.colours.counts[std::size_t{2} * bins[node]];
      const auto seen = static_cast<float>(counts[0] + counts[1]);
      confidence[node] *= seen / (seen + kHalfFamiliar);
    }
  }

  Learner learner_;
  GroundMemory memory_;
  const FeatureSet& features_;
  double slack_penalty_;
  std::uint64_t seed_;
};

}  // namespace

std::unique_ptr<Student> make_ground_student(CameraModel& model, const FeatureSet& features,
                                             std::optional<double> slack_penalty) {
  return std::make_unique<GroundStudent>(model, features, slack_penalty);
}

}  // namespace terracut
