#include <opencv2/imgproc.hpp>

#include "student/ground_samples.hpp"
#include "terracut/base/error.hpp"
#include "terracut/camera/features/colour_bins.hpp"

namespace terracut {
namespace {

constexpr int kHiddenUnits = 32;
constexpr std::size_t kMemoryPerClass = 20'000;
constexpr std::size_t kMemoryHorizon = 50 * kMemoryPerClass;
/// Calling an obstacle ground is the worse mistake, so ground must lead by this much.
constexpr float kCaution = 0.3F;

struct Notes {
  ScaledView whole;
  Example below_the_sky;
  Features colours;
};

const Notes& notes_of(const View& view) { return std::any_cast<const Notes&>(view.notes); }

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
  GroundStudent(CameraModel& model, const SegmenterOptions& options)
      : learner_(take_learner(model, {2,
                                      GroundFeatures::kDimension + static_cast<int>(model.features.mean.size()),
                                      {kHiddenUnits},
                                      TexturePyramid::kEdgeFeatures})),
        memory_(std::exchange(model.memory, {})),
        options_(options),
        seed_(model.seed) {
    if (memory_.colours.counts.empty()) memory_.colours = Histogram::empty(kColourBins, 2);
    require(memory_.colours.classes == 2 && memory_.colours.counts.size() == std::size_t{2} * kColourBins &&
                memory_.replay.rows.size() <= 2,
            "the model's memory does not fit its classes");
  }

  std::any study(const View& view) const override {
    if (!view.ground) return {};
    const ScaledView whole(view, *view.ground, 1, options_);
    return Notes{whole, whole.as_example(), colour_bins(view.image.coarse)};
  }

  Guess guess(const View& view, Random /*random*/) const override {
    if (!view.ground) return {};
    const Notes& notes = notes_of(view);
    Potentials potentials;
    learner_.network().evaluate(notes.below_the_sky.scene, potentials);
    hold_what_is_known(notes, potentials);
    Guess guess = Guess::by_cut(*notes.below_the_sky.scene.graph, potentials);
    const std::size_t sky = notes.colours.rows() - guess.labels.size();
    doubt_new_colours(std::span(notes.colours.positions).subspan(sky), guess.confidence);
    guess.labels.insert(guess.labels.begin(), sky, kObstacleLabel);
    guess.confidence.insert(guess.confidence.begin(), sky, 1);
    return guess;
  }

  /// By node scores, on every seventh node.
  double accuracy(const View& view, Random /*random*/) const override {
    const Example& example = notes_of(view).below_the_sky;
    std::vector<int> rows;
    Labels truth;
    for (int node = 0; node < std::ssize(example.truth); node += 7) {
      rows.push_back(node);
      truth.push_back(example.truth[node]);
    }
    std::vector<float> scores;
    learner_.network().score_nodes(example.scene.nodes.select(rows), scores);
    return share_right(truth, best_of_each(2, scores));
  }

  std::vector<std::size_t> lessons_in(const View& view, int classes) const override {
    const ScaledView& whole = notes_of(view).whole;
    Labels lessons;
    for (int y = 0; y < whole.truth.rows; ++y) {
      for (int x = 0; x < whole.truth.cols; ++x)
        lessons.push_back(whole.lesson_at({x, y}, options_.uses(Part::kHorizon)));
    }
    return count_labels(lessons, classes);
  }

  void learn(const View& view, Random random) override {
    if (!view.ground) return;
    const Notes& notes = notes_of(view);
    const ScaledView distant(view, *view.ground, options_.uses(Part::kShrinking) ? 2 : 1, options_);
    Example drawn{{.nodes = Features::dense(0, distant.features.dimension())}};
    for (const ScaledView* scaled : {&notes.whole, &distant})
      scaled->draw_nodes(options_.uses(Part::kHorizon), random, drawn);
    Replay fresh;
    fresh.offer(drawn.scene.nodes, drawn.truth, kMemoryPerClass, kMemoryHorizon, random);
    remember(view, drawn, random);

    // A new model has the most to learn.
    const int effort = learner_.state().steps == 0 ? 7 : 1;
    for (int step = 0; step < 24 * effort; ++step) step_on_nodes(fresh, random);
    if (!options_.uses(Part::kEdges)) return;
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
    memory_.colours.add(notes_of(view).colours, view.truth);
    // A parked robot would fill the memory with one view.
    std::vector<float> now = thumbnail_of(view.image);
    if (!options_.uses(Part::kReplay) || !has_moved(memory_.thumbnail, now)) return;
    memory_.thumbnail = std::move(now);
    memory_.replay.offer(drawn.scene.nodes, drawn.truth, kMemoryPerClass, kMemoryHorizon, random);
  }

  double step_on_nodes(const Replay& fresh, Random& random) {
    Features nodes;
    Labels truth;
    fresh.draw(48, random, nodes, truth);
    (options_.uses(Part::kReplay) ? memory_.replay : fresh).draw(80, random, nodes, truth);
    for (std::size_t row = 0; row < truth.size() && options_.uses(Part::kVariation); ++row)
      GroundFeatures::vary(nodes.row(row), truth[row] == kObstacleLabel, random);
    const Example example = Example::independent(std::move(nodes), std::move(truth));
    return learner_.step(std::array{&example},
                         {.slack_penalty = options_.slack_penalty.value_or(1e4), .node_rate = 0.005F, .edge_rate = 0});
  }

  /// Fixes taught nodes and the sky, whose labels then spread along the edges. Other scores are limited, so that no
  /// node outvotes all its neighbours.
  void hold_what_is_known(const Notes& notes, Potentials& potentials) const {
    constexpr float kCertain = 30;
    constexpr float kSurest = 3;
    const bool holds_taught = options_.uses(Part::kGeometry);
    const cv::Rect nodes = notes.whole.features.below_the_sky();
    float* scores = potentials.scores.data();
    for (int y = nodes.y; y < nodes.br().y; ++y) {
      for (int x = 0; x < nodes.width; ++x, scores += 2) {
        const Label taught = holds_taught ? notes.whole.truth(y, x) : kNoLabel;
        const Label held = taught == kNoLabel && notes.whole.features.in_the_sky({x, y}) ? kObstacleLabel : taught;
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
  SegmenterOptions options_;
  std::uint64_t seed_;
};

}  // namespace

std::unique_ptr<Student> make_ground_student(CameraModel& model, const SegmenterOptions& options) {
  return std::make_unique<GroundStudent>(model, options);
}

}  // namespace terracut
