#include <tbb/parallel_for.h>

#include <opencv2/imgproc.hpp>

#include "student/scaled_view.hpp"
#include "student/unseen_places.hpp"
#include "terracut/base/error.hpp"
#include "terracut/camera/features/colour_bins.hpp"

namespace terracut {
namespace {

constexpr int kHiddenUnits = 32;
constexpr std::size_t kMemoryPerClass = 20'000;
constexpr std::size_t kMemoryHorizon = 50 * kMemoryPerClass;
/// Calling an obstacle ground is the worse mistake, so ground must lead by this much. Texture alone errs more.
constexpr float kCaution = 0.1F;
constexpr float kCautionWithTextureAlone = 0.6F;
/// No node leads by more than this, so that none outvotes all its neighbours.
constexpr float kSurestLead = 3;

/// Steps on single nodes for each frame, which keep up with a change of terrain within a few frames.
constexpr int kStepsPerFrame = 24;
/// A new model has the most to learn, so its first frame gets this many times the steps.
constexpr int kFirstFrameEffort = 7;
/// Of each class, in each step. Most come from the memory, so that one view does not take over.
constexpr std::size_t kFreshPerStep = 48;
constexpr std::size_t kRememberedPerStep = 80;

/// Small enough for weights to settle within a frame's steps, and large enough to follow a change of terrain.
constexpr float kNodeRate = 0.005F;
constexpr double kSlackPenalty = 1e4;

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
  // In grey levels, which is well above a camera's noise. A fifth of the view must have changed by that much.
  constexpr float kLeastChange = 10;
  std::size_t changed = 0;
  for (std::size_t at = 0; at < now.size(); ++at) changed += std::abs(gain * now[at] - before[at]) > kLeastChange;
  return changed > now.size() / 5;
}

/// Charges for ground directly above an obstacle, since what is above an obstacle's foot is nearly always more of it.
///
/// That is a directed edge. It equals half the charge for any two that differ, plus half for the upper one being
/// ground, less half for the lower one being so. Up a column those terms cancel but for its two ends, so the cut stays
/// exact.
void let_obstacles_stand(cv::Size grid, Potentials& potentials) {
  // As much as one node that is fairly sure, so that ground behind a low hedge is still found.
  constexpr float kCharge = 2;
  const std::size_t edges_across = static_cast<std::size_t>(grid.width - 1) * grid.height;
  for (float& reward : std::span(potentials.rewards).subspan(2 * edges_across)) reward += kCharge / 2;
  for (int x = 0; x < grid.width; ++x) {
    potentials.scores[2 * x + kGroundLabel] -= kCharge / 2;
    potentials.scores[2 * (grid.area() - grid.width + x) + kGroundLabel] += kCharge / 2;
  }
}

/// Parallax overrules a "ground" that moves like an upright thing.
void weigh_in_parallax(std::span<const Label> hints, bool pretrained, std::vector<float>& leads) {
  // Enough for all but the surest appearance, since a match also takes in a little of what lies around it.
  constexpr float kVeto = 2.5F;
  // With that second check, and its lessons on distant obstacles, ground needs less of a lead. Texture alone errs most
  // straight ahead, where parallax is blind, so it saves nothing.
  constexpr float kCautionSaved = 0.3F;
  const float saved = pretrained ? kCautionSaved : 0;
  for (std::size_t node = 0; node < leads.size(); ++node) leads[node] += hints[node] == kObstacleLabel ? -kVeto : saved;
}

/// Range teaches only how near things look, and parallax adds how distant ones do.
View with_hints_as_truth(View view) {
  for (std::size_t node = 0; node < view.hints.size(); ++node) {
    if (view.truth[node] == kNoLabel) view.truth[node] = view.hints[node];
  }
  return view;
}

/// The chance that each label is right, from the leads around it.
std::vector<float> chances_of(const Labels& labels, const std::vector<float>& leads, cv::Size grid, bool pretrained) {
  // Log odds for a lead of 1, and for being the label that the cut chose. Both were chosen on real drives and gardens.
  constexpr float kOddsPerLead = 1.3F;
  constexpr float kOddsOfTheCut = 0.5F;
  // Texture alone is often sure of ground that is a wall or a car, and the map must not take that for free.
  constexpr float kTextureGroundShare = 0.25F;
  const float ground_share = pretrained ? 1 : kTextureGroundShare;
  cv::Mat1f around;
  cv::min(cv::max(cv::Mat1f(leads).reshape(1, grid.height), -kSurestLead), kSurestLead, around);
  cv::blur(around, around, {5, 3});
  std::vector<float> chances(labels.size());
  for (std::size_t node = 0; node < labels.size(); ++node) {
    const float support = labels[node] == kGroundLabel ? ground_share * around[0][node] : -around[0][node];
    chances[node] = 1 / (1 + std::exp(-kOddsOfTheCut - kOddsPerLead * support));
  }
  return chances;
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
        slack_penalty_(slack_penalty.value_or(kSlackPenalty)),
        seed_(model.seed) {
    if (memory_.colours.counts.empty()) memory_.colours = Histogram::empty(kColourBins, 2);
    require(memory_.colours.classes == 2 && memory_.colours.counts.size() == std::size_t{2} * kColourBins &&
                memory_.replay.rows.size() <= 2,
            "the model's memory does not fit its classes");
  }

  bool learns_from_afar() const override { return true; }

  Guess guess(const View& view, Random random) const override {
    if (!view.ground) return {};
    const ScaledView whole(view, *view.ground, kAsSeen);
    const cv::Rect area = whole.below_the_sky();
    const bool shifts = view.frozen && features_.is_pretrained();
    std::vector<float> leads = leads_of(
        whole, area, shifts ? shift_to_known_ground(features_, memory_.replay, whole, random) : std::vector<float>());
    if (!view.hints.empty())
      weigh_in_parallax(std::span(view.hints).last(leads.size()), features_.is_pretrained(), leads);
    const std::shared_ptr<const Graph> grid = Graph::grid(area.width, area.height);
    Potentials potentials{2, std::vector<float>(2 * leads.size())};
    for (std::size_t node = 0; node < leads.size(); ++node) potentials.scores[2 * node + kGroundLabel] = leads[node];
    learner_.network().reward_edges(view.appearance->texture->edge_features(area), potentials.rewards);
    // Edges learn from the broad, near ground. At full strength they would smooth away the thin strips that are far.
    constexpr float kEdgeShare = 0.2F;
    for (float& reward : potentials.rewards) reward *= features_.is_pretrained() ? kEdgeShare : 1;
    let_obstacles_stand(area.size(), potentials);
    Guess guess{best_labels(*grid, potentials)};
    guess.confidence = chances_of(guess.labels, leads, area.size(), features_.is_pretrained());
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
    const View hinted = with_hints_as_truth(view);
    const ScaledView whole(hinted, *view.ground, kAsSeen);
    const ScaledView distant(hinted, *view.ground, kFromAfar);
    Example drawn{{.nodes = Features::dense(0, whole.dimension())}};
    for (const ScaledView* scaled : {&whole, &distant}) scaled->draw_nodes(random, drawn);
    Replay fresh;
    fresh.offer(drawn.scene.nodes, drawn.truth, kMemoryPerClass, kMemoryHorizon, random);
    remember(view, drawn, random);

    const int effort = learner_.state().steps == 0 ? kFirstFrameEffort : 1;
    for (int step = 0; step < kStepsPerFrame * effort; ++step) step_on_nodes(fresh, random);
    // Edge weights settle at once, and a step on them costs as much as all those on nodes.
    constexpr std::size_t kFramesPerEdgeStep = 4;
    if (effort == 1 && random.below(kFramesPerEdgeStep) != 0) return;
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
    if (features_.is_pretrained()) {
      disguise_obstacles(features_, nodes, truth, random);
      add_strangers(features_, nodes, truth, random);
    }
    for (std::size_t row = 0; row < truth.size(); ++row)
      features_.vary(nodes.row(row), truth[row] == kObstacleLabel, random);
    const Example example = Example::independent(std::move(nodes), std::move(truth));
    return learner_.step(std::array{&example},
                         {.slack_penalty = slack_penalty_, .node_rate = kNodeRate, .edge_rate = 0});
  }

  /// How far ground leads at each node. Taught nodes and the sky are fixed, and their labels then spread along the
  /// edges.
  std::vector<float> leads_of(const ScaledView& whole, cv::Rect area, std::span<const float> shift) const {
    constexpr float kCertain = 30;
    const float caution = features_.is_pretrained() ? kCaution : kCautionWithTextureAlone;
    std::vector<float> leads(area.area());
    tbb::parallel_for(tbb::blocked_range(0, area.height), [&](const auto& rows) {
      Features nodes = Features::dense(0, whole.dimension());
      std::vector<int> open;
      std::vector<float> scores;
      for (int y = rows.begin(); y < rows.end(); ++y) {
        float* row = &leads[static_cast<std::size_t>(y) * area.width];
        open.clear();
        for (int x = 0; x < area.width; ++x) {
          const Label taught = whole.truth({x, area.y + y});
          row[x] = taught == kGroundLabel ? kCertain : -kCertain;
          if (taught == kNoLabel && !whole.in_the_sky({x, area.y + y})) open.push_back(x);
        }
        if (open.empty()) continue;
        nodes.values.resize(open.size() * nodes.dimension);
        for (std::size_t at = 0; at < open.size(); ++at) {
          whole.describe({open[at], area.y + y}, nodes.row(at));
          std::transform(shift.begin(), shift.end(), nodes.row(at), nodes.row(at), std::plus());
        }
        learner_.network().score_nodes(nodes, scores);
        for (std::size_t at = 0; at < open.size(); ++at)
          row[open[at]] =
              std::clamp(scores[2 * at + kGroundLabel] - scores[2 * at + kObstacleLabel], -kSurestLead, kSurestLead) -
              caution;
      }
    });
    return leads;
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
